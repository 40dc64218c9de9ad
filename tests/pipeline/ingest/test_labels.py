import numpy as np
import pandas as pd
import pytest
from ingesting import assert_holds, column, noise, opened, save, scratch, viewed

from dasksice import InputError, write_store
from dasksice.pipeline.ingest.columns import find_keys, typed

IDS = ["sub-01/func/sub-01_run-1", "sub-01/func/sub-01_run-2", "sub-010/func/sub-010_run-1"]


@pytest.fixture(scope="module")
def store():
    table = {"id": IDS, "label": [1, 2, 2], "subject": ["01", "01", "010"], "age": [7, 7, np.nan]}
    return write_store(scratch(), [noise(seed=seed) for seed in range(3)], table, channels="xyz")


def joined(store, tmp_path, text, **join):
    (tmp_path / "t.csv").write_text(text)
    return viewed(store, join={"file": tmp_path / "t.csv", **join})


@pytest.mark.parametrize(
    "pattern", ["s{subject}_{label}_*", r"s(?P<subject>\d+)_(?P<label>[a-z]+)"]
)
def test_columns_from_folders_and_names(tmp_path, pattern):
    save(tmp_path / "Oslo/raw/s007_walk_1.csv", noise())
    save(tmp_path / "Rome/raw/s012_run_1.csv", noise())
    store = opened(tmp_path, folders=["site", "*"], pattern=pattern)
    rows = store.table[["site", "subject", "label"]].values.tolist()
    assert rows == [["Oslo", "007", "walk"], ["Rome", "012", "run"]]
    save(tmp_path / "Rome/raw/other.csv", noise())
    with pytest.raises(InputError, match=r"other\.csv: the name does not fit"):
        opened(tmp_path, pattern=pattern)


def test_a_bids_participants_table(store, tmp_path):
    text = (
        "participant_id\t LABEL \tiq\nsub-010\tcontrol\t-9999\nsub-01\tADHD\t101,5\nsub-99\tx\t1\n"
    )
    view = joined(store, tmp_path, text, missing=-9999)
    assert column(view, "label") == ["ADHD", "ADHD", "control"]
    np.testing.assert_array_equal(view.table["iq"], [101.5, 101.5, np.nan])


def test_a_join_on_a_column_that_lost_its_zeros(store, tmp_path, caplog):
    view = joined(store, tmp_path, "dx,who\na,1\n", on="Who", to="subject", columns="dx")
    assert column(view, "dx") == ["a", "a", ""]
    assert "has no row for 010" in caplog.text


@pytest.mark.parametrize(
    ("text", "join", "message"),
    [
        ("who,dx\nsub-01,a\nsub-01,b\n", {}, "'sub-01' has several rows"),
        ("n,who\n5,sub-01\n6,sub-010\n", {"on": "n"}, "did you mean on = 'who'"),
        ("who,dx\nnobody,a\n", {}, r"no who \(nobody\) matches"),
        ("who,dx\nsub-01,a,b\nsub-010,a\n", {"on": "who"}, "line 2: expected 2 cells"),
    ],
)
def test_a_join_never_guesses(store, tmp_path, text, join, message):
    with pytest.raises(InputError, match=message):
        joined(store, tmp_path, text, **join)


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({"exclude": ["sub-01"]}, [2]),
        ({"exclude": ["sub-01_run-2.tsv"]}, [0, 2]),
        ({"where": {"subject": 1, "label": [2]}}, [1]),
        ({"where": {"age": {"min": 7}}}, [0, 1]),
        ({"where": {"label": {"without": 1}}}, [1, 2]),
        ({"pattern": "*_run-{run}", "where": {"run": 1}}, [0, 2]),
    ],
)
def test_rows_of_an_existing_store(store, settings, kept):
    view = viewed(store, **settings)
    assert column(view, "id") == [IDS[row] for row in kept]
    assert_holds(view, [noise(seed=row) for row in kept])


def test_overlapping_exclusions_all_count_as_used(store, caplog):
    viewed(store, exclude=["sub-01_run-1", "sub-01_run-2", "sub-01"])
    assert "no sequence matches" not in caplog.text


def test_labels_channels_and_layout_of_an_existing_store(store):
    view = viewed(store, relabel={"1": "", "2": "b"}, channels=["Z", 0])
    assert (column(view, "label"), column(view, "subject")) == (["", "b", "b"], ["01", "01", "010"])
    assert view.schema.channels == ("z", "x")
    assert_holds(view, [noise(seed=seed)[:, [2, 0]] for seed in range(3)])
    values = noise(4, 60) * [[1], [0], [1], [1]]
    view = viewed(write_store(scratch(), [values]), skeleton="kinect-v1", channels="head.*")
    assert view.schema.skeleton.joints == ("head",)
    assert_holds(view, [values[[0, 2, 3], 9:12]])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exclude": ["sub-0"]}, "match no id"),
        ({"where": {"label": 3}}, "unknown value 3"),
        ({"where": {"age": {"max": 1}}}, "no sequence remains"),
        ({"relabel": {"3": "c"}}, "no row has the label '3'"),
        ({"channels": ["w"]}, "unknown channel 'w'"),
    ],
)
def test_a_setting_that_matches_nothing_is_an_error(store, settings, message):
    with pytest.raises(InputError, match=message):
        viewed(store, **settings)


def test_a_key_that_names_one_row_exactly_names_no_other():
    assert find_keys(["7", "007", "7_b", "08"], ["7", "8"], within=True).tolist() == [0, -1, -1, 1]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "12"], [1, 12]),
        (["1", "1.0", "2"], [1, 1, 2]),
        (["007", "12"], None),
        (["1.1", "1.10"], None),
        (["1,234", "5"], None),
        (["9007199254740993", "1"], None),
        (["8,5", "9"], [8.5, 9.0]),
    ],
)
def test_text_becomes_a_number_only_if_nothing_is_lost(cells, expected):
    assert typed(pd.Series(cells, dtype=object)).tolist() == (expected or cells)
