import numpy as np
import pandas as pd
import pytest

import dasksice
from dasksice import InputError
from jobs import Tally


def sweep(lab, grid, **tables):
    summary = dasksice.sweep(lab.job(sweep=grid, **tables), lab.folder / "sweep", progress=Tally())
    return summary, pd.read_csv(lab.folder / "sweep/results.csv")


def test_each_row_is_that_point_run_alone_and_work_is_shared(lab, extractions):
    grid = {"model.weights": ["single", "beta", "m", "mkl", "emk"], "model": {"C": [1, 100]}}
    _, results = sweep(lab, grid)
    assert len(results) == 10
    assert len(extractions) == 96
    for _, row in results.iterrows():
        point = (f"model.weights={row['model.weights']}", f"model.C={row['model.C']}")
        alone = lab.run(*point, f"cache.path={lab.folder / 'other'}")
        assert row["accuracy"] == pytest.approx(alone["accuracy"])
        assert row["validation_accuracy"] == pytest.approx(alone["training"]["validation_accuracy"])


def test_the_headline_is_chosen_on_training_rows_fold_by_fold(lab):
    summary, results = sweep(lab, {"model.C": [0.001, 1, 100]}, split={"folds": 3})
    chosen = results.loc[results.groupby("fold")["validation_accuracy"].idxmax()]
    (data_set,) = summary["data_sets"]
    expected = np.average(chosen["accuracy"], weights=chosen["test"])
    assert data_set["headline"]["accuracy"] == pytest.approx(expected)
    assert sum(point["chosen_in_folds"] for point in data_set["points"]) == 3


def test_a_failed_point_is_recorded_and_the_rest_go_on(lab):
    summary, results = sweep(lab, {"descriptor.levels": [0, 2]})
    assert "levels" in results["error"][0]
    assert results["accuracy"].isna().tolist() == [True, False]
    assert [failure["point"] for failure in summary["failed"]] == [1]


def test_named_choices_set_several_keys_and_methods_are_ranked_over_data_sets(lab):
    grid = {
        "set": {"low": {"split.test.subject": [1, 2]}, "high": {"split.test.subject": [5, 6]}},
        "method": {"poor": {"descriptor.prepare.joints": [0]}, "good": {"model.weights": "emk"}},
    }
    summary, _ = sweep(lab, grid)
    assert [data_set["name"] for data_set in summary["data_sets"]] == ["set = low", "set = high"]
    ranks = [(entry["method"], entry["mean_rank"]) for entry in summary["ranking"]]
    assert ranks == [("method = good", 1), ("method = poor", 2)]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({}, r"no \[sweep\]"),
        ({"modle.C": [1]}, "did you mean 'model'"),
        ({"model.c": [1, 2]}, "unknown key 'c'"),
        ({"model.C": 1}, "give a list"),
        ({"cluster.workers": [1, 2]}, "cannot be swept"),
        ({f"model.{n}": list(range(10)) for n in range(6)}, "the limit is"),
    ],
)
def test_a_bad_grid_is_refused(lab, grid, message):
    with pytest.raises(InputError, match=message):
        sweep(lab, grid)
