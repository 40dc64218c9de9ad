from datetime import date

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort_of

from dasksice.errors import InputError
from dasksice.pipeline.protocols import check_folds, outer_folds
from dasksice.settings.split import Split

ROWS = np.arange(120)
STUDY = pd.DataFrame(
    {
        "id": [f"r{row}" for row in ROWS],
        "label": ROWS % 4,
        "subject": [f"{row // 12 + 1:02}" for row in ROWS],
        "site": ROWS // 40,  # Subjects 04 and 07 are at two sites.
        "time": ROWS // 12 * 8 + ROWS % 12,  # Each subject overlaps the next.
    }
)
GENERATED = [
    {"folds": 5},
    {"folds": 3, "stratify": ["site"]},
    {"leave_out": True},
    {"leave_out": "site"},
    {"repeats": 4, "test_share": 0.3},
    {"forward": "time"},
    {"folds": 2, "classes": {"low": [0, 1], "high": [1, 2, 3]}},
]


def folds_of(cohort, **split):
    return outer_folds(Split.parse(split), cohort)


def sides(folds, cohort, column):
    values = cohort.store.table[column].to_numpy()
    return [(set(values[fold.train]), set(values[fold.test])) for fold in folds]


@pytest.mark.parametrize("split", GENERATED, ids=str)
def test_generated_folds_leak_nothing_and_ignore_row_order(split):
    contents = np.where(ROWS == 100, 4, ROWS)
    table = STUDY.assign(label=STUDY["label"].mask(ROWS == 7))
    cohort = cohort_of(table, contents=contents)
    folds = folds_of(cohort, **split)
    for fold in folds:
        assert len(fold.test) and 7 not in {*fold.train, *fold.test}
        assert (np.diff(fold.train) > 0).all() and (np.diff(fold.test) > 0).all()
        assert not set(cohort.groups[fold.train]) & set(cohort.groups[fold.test])
        assert not set(contents[fold.train]) & set(contents[fold.test])
    assert len({fold.name for fold in folds}) == len(folds) > 1
    order = np.random.default_rng(0).permutation(120)
    moved = cohort_of(table.iloc[order].reset_index(drop=True), contents=contents[order])
    assert sides(folds_of(moved, **split), moved, "id") == sides(folds, cohort, "id")


@pytest.mark.parametrize("split", GENERATED[:-1], ids=str)
def test_recognising_people_scores_at_chance_on_labels_drawn_per_person(split):
    random = np.random.default_rng(0)
    subjects = np.repeat(np.arange(400), 2)
    labels = random.integers(2, size=400)[subjects]
    features = random.normal(size=400)[subjects] + random.normal(0, 1e-6, 800)
    columns = {"label": labels, "subject": subjects, "site": subjects % 5, "time": subjects}

    def nearest_neighbour_accuracy(folds):
        hits = [
            labels[fold.train[abs(features[fold.train] - features[row]).argmin()]] == labels[row]
            for fold in folds
            for row in fold.test
        ]
        return np.mean(hits)

    assert 0.4 < nearest_neighbour_accuracy(folds_of(cohort_of(columns), **split)) < 0.6
    assert nearest_neighbour_accuracy(folds_of(cohort_of(columns, False), folds=5)) > 0.8


@pytest.mark.parametrize("split", GENERATED[:4], ids=str)
def test_cross_validation_scores_every_row_once(split):
    tested = np.concatenate([fold.test for fold in folds_of(cohort_of(STUDY), **split)])
    assert np.array_equal(np.sort(tested), ROWS)


def test_stratifying_balances_sites_and_labels_together():
    for fold in folds_of(cohort_of(STUDY, False), folds=5, stratify="site"):
        assert set(STUDY.iloc[fold.test].value_counts(["site", "label"])) == {2}


def test_unlabelled_rows_never_train_but_may_be_named_for_testing():
    cohort = cohort_of({"label": ["a", "b", "", "a", ""]})
    (everything,), (named,) = outer_folds(None, cohort), folds_of(cohort, test={"id": ["r3", "r4"]})
    assert (everything.train.tolist(), everything.test.tolist()) == ([0, 1, 3], [])
    assert (named.train.tolist(), named.test.tolist()) == ([0, 1], [3, 4])


@pytest.mark.parametrize(
    ("split", "train", "test"),
    [
        ({"test": {"site": [1, 2]}}, range(40), range(40, 120)),
        ({"train": {"site": 0}}, range(40), range(40, 120)),
        ({"train": {"site": 0}, "test": {"site": 2}}, range(40), range(80, 120)),
        ({"test": {"site": 0, "subject": 4}}, [*range(36), *range(40, 120)], range(36, 40)),
        ({"train": {"site": 0}, "classes": [0, 2]}, range(0, 40, 2), range(40, 120, 2)),
    ],
)
def test_named_rows(split, train, test):
    (fold,) = folds_of(cohort_of(STUDY), **split)
    assert (fold.train.tolist(), fold.test.tolist()) == (list(train), list(test))


@pytest.mark.parametrize(
    ("others", "stored", "written"),
    [
        ("20", "002", 2),
        ("2", "02", "02"),
        (1, 2, "02"),
        (1.5, 2.0, 2),
        (False, True, True),
        ("False", "True", True),
        (str(2**63), str(2**63 + 1), 2**63 + 1),
        ("2024-03-01", "2024-03-02", date(2024, 3, 2)),
    ],
)
def test_values_match_by_text_and_then_by_number(others, stored, written):
    cohort = cohort_of({"label": [0, 1, 0], "tag": [others, others, stored]})
    assert folds_of(cohort, test={"tag": [written]})[0].test.tolist() == [2]


def test_each_class_subset_is_its_own_fold():
    cohort = cohort_of(STUDY)
    folds = folds_of(cohort, test={"subject": [2, 4]}, classes={"AS1": [0, 1], "AS2": [1, 2, 3]})
    assert [fold.name for fold in folds] == ["AS1", "AS2"]
    assert sides(folds, cohort, "label") == [({0, 1}, {0, 1}), ({1, 2, 3}, {1, 2, 3})]


@pytest.mark.parametrize("group", [None, False])
@pytest.mark.parametrize("gap", [0, 3])
def test_forward_trains_on_all_of_the_past_and_nothing_else(group, gap):
    times = STUDY["time"].to_numpy()
    folds = folds_of(cohort_of(STUDY, group), forward="time", steps=3, gap=gap)
    assert len(folds) == 3
    for fold in folds:
        assert np.array_equal(fold.train, np.flatnonzero(times < times[fold.test].min() - gap))


def test_times_may_be_written_as_text_or_dates():
    dates = pd.Timestamp("2024-12-31T23:59:30") + pd.to_timedelta(STUDY["time"], unit="s")
    results = [
        sides(folds_of(cohort, forward="time", gap=3), cohort, "id")
        for times in (STUDY["time"], STUDY["time"].astype(str), dates.astype(str))
        for cohort in [cohort_of(STUDY.assign(time=times))]
    ]
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize(
    ("split", "columns", "message"),
    [
        ({"test": {"subjet": [1]}}, {}, "split.test: unknown column .* did you mean 'subject'"),
        ({"test": {"subject": [2, 11]}}, {}, "split.test.subject: unknown value 11"),
        ({"test": {"tag": [2]}}, {"tag": ["2", "02"] * 60}, "2 could mean '02' or '2'"),
        ({"test": {"subject": 1, "site": 2}}, {}, "no row matches in all of subject, site"),
        ({"test": {"site": [0, 1, 2]}}, {}, "two classes, .* have none"),
        ({"test": {"label": [0, 1, 2]}}, {}, "two classes, .* have only 3"),
        ({"train": {"site": [0, 1, 2]}}, {}, "no row is left to test"),
        ({"train": {"site": 0}, "test": {"subject": 4}}, {}, "both select r36, r37"),
        ({"folds": 2, "classes": {"AS1": [0, 9]}}, {}, "split.classes.AS1: unknown value 9"),
        ({"folds": 2}, {"label": ""}, "no row has a label"),
        ({"folds": 2, "classes": [0, 1]}, {"label": ROWS // 6}, "all rows have one subject"),
        ({"repeats": 10**9}, {}, "the limit for 120 rows is 10,000"),
        ({"leave_out": True}, {"subject": 1}, "the rows have no group"),
        ({"leave_out": "site"}, {"site": 1}, "all rows have the same 'site'"),
        ({"leave_out": "site"}, {"site": ["", *"a" * 119]}, "'site' has no value for r0"),
        ({"leave_out": "visit"}, {"visit": ROWS % 3}, "set data.group = false"),
        ({"forward": "time"}, {"time": ROWS % 12}, "every group starts at the same 'time'"),
        ({"forward": "time"}, {"time": "03/04/2024"}, "only dates such as .* has 03/04/2024"),
    ],
)
def test_faults_are_named(split, columns, message):
    with pytest.raises(InputError, match=message):
        folds_of(cohort_of(STUDY.assign(**columns)), **split)


def test_a_sound_split_draws_no_warning():
    cohort = cohort_of(STUDY)
    assert check_folds(folds_of(cohort, folds=5), cohort) == []


def test_each_hazard_is_reported_with_its_cases():
    cohort = cohort_of(
        {"label": ["sit", "sit", "walk", "", "sit", "run"], "subject": list("aabbbc")},
        contents=[0, 1, 2, 3, 1, 5],
    )
    warnings = check_folds(folds_of(cohort, test={"id": ["r4", "r5"]}), cohort)
    expected = {
        "duplicates": "r1 = r4",
        "one subject": "b",
        "never trained": "run",
        "one training example": "walk",
        "Unlabelled": "r3",
    }
    for warning, (words, cases) in zip(warnings, expected.items(), strict=True):
        assert words in warning and warning.endswith(f": {cases}")


def test_rows_withheld_from_training_are_counted():
    cohort = cohort_of(STUDY)
    (warning,) = check_folds(folds_of(cohort, leave_out="site"), cohort)
    assert warning.endswith("8 in site 0, 8 in site 1, 8 in site 2")
