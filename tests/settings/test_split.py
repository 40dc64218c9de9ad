import pytest

from dasksice.errors import InputError
from dasksice.settings.split import Split


@pytest.mark.parametrize(
    "given",
    [
        {"test": {"subject": [2, "02", 2.5, True]}, "train": {"site": "NYU"}},
        {"folds": 10, "stratify": "site", "classes": [1, 2]},
        {"leave_out": True, "classes": {"AS1": ["a", "b"]}},
        {"repeats": 3, "test_share": 0.2, "seed": 4},
        {"forward": "time", "steps": 2, "gap": 1.5},
    ],
)
def test_a_split_survives_being_saved(given):
    split = Split.parse(given)
    assert repr(Split.parse(split.model_dump(mode="json"))) == repr(split)


def test_values_keep_their_types():
    values = Split.parse({"test": {"subject": [1, "1", 1.0, True]}}).test["subject"]
    assert [type(value) for value in values] == [int, str, float, bool]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "give one of test, train, folds"),
        ({"folds": 5, "leave_out": "site"}, "not folds and leave_out"),
        ({"fold": 5}, "did you mean 'folds'"),
        ({"folds": 1}, "folds: .* 2"),
        ({"test": {}}, "test: .*at least 1"),
        ({"test": {"subject": []}}, "test.subject: .*at least 1"),
        ({"test": {"subject": [[1, 2]]}}, "^test.subject: give text, numbers or true or false$"),
        ({"leave_out": False}, "^leave_out: give the name of a column, or true for the group$"),
        ({"leave_out": ""}, "give the name of a column"),
        ({"forward": ""}, "forward: "),
        ({"leave_out": True, "stratify": ["site"]}, "stratify goes with folds or repeats"),
        ({"folds": 5, "test_share": 0.2}, "test_share goes with repeats"),
    ],
)
def test_faults_are_named(given, message):
    with pytest.raises(InputError, match=message):
        Split.parse(given)
