import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import zarr
from scipy.linalg import logm
from sklearn.svm import SVC
from toy_jobs import SICE, linked_series, toy_job
from typer.testing import CliRunner

import dasksice
from dasksice import InputError
from dasksice.cli import app
from dasksice.numerics.spd import vectorise
from dasksice.pipeline import export

LINEAR = {"kind": "covariance", "features": ["values"], "ridges": [1, 0.1], "kernel": "linear"}
SEQUENCES, TABLE = linked_series(["a", "=1+1"], rows=14)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    job = toy_job(folder, SEQUENCES, TABLE, descriptor=[SICE, LINEAR], model={"weights": "emk"})
    dasksice.run(job, folder / "run")
    return folder / "run"


@pytest.fixture(scope="module")
def exported(run):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(export, "BLOCK_ROWS", 5)
        patch.setattr(export, "block_rows", lambda *_: 9)
        dasksice.export(run, run.parent / "all.zarr")
    return zarr.open_group(run.parent / "all.zarr", mode="r")


def test_rows_and_features_are_named(exported):
    assert exported.attrs["complete"]
    assert exported["label"][:].tolist() == TABLE["label"].tolist()
    assert len(set(exported["id"][:].tolist())) == 28
    assert len(exported["precisions/0-sice"].attrs["features"]) == 6
    assert exported["descriptors/1-covariance"].attrs["levels"] == ["ridge 1", "ridge 0.1"]


def inspected(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)], catch_exceptions=False).stdout


def test_inspect_gives_the_rows_descriptors_and_shapes(run, exported):
    lines = [" ".join(line.split()) for line in inspected(run.parent / "all.zarr").splitlines()]
    assert lines[:3] == ["type: export", "complete: True", "rows: 28"]
    assert "descriptors/1-covariance 28, 2, 21 row, level, entry" in lines
    arrays = json.loads(inspected(run.parent / "all.zarr", "--json"))["arrays"]
    assert {one["array"]: one["shape"] for one in arrays} == {
        "id": [28],
        "label": [28],
        "descriptors/0-sice": [28, 2, 21],
        "descriptors/1-covariance": [28, 2, 21],
        "precisions/0-sice": [28, 2, 6, 6],
        "kernel": [28, 28],
    }
    assert arrays[0]["attributes"]["settings"]["kind"] == "sice"


def test_inspect_shows_that_an_export_was_cut_short(run, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "texts", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        dasksice.export(run, tmp_path / "cut.zarr")
    assert inspected(tmp_path / "cut.zarr") == "type: export\ncomplete: False\n"


def test_descriptors_are_the_logarithms_of_the_precisions(exported):
    precisions = exported["precisions/0-sice"][:]
    expected = dasksice.sice_path(np.corrcoef(SEQUENCES[-1].T), [0.5, 0.2]).precisions
    np.testing.assert_allclose(precisions[-1], expected, atol=1e-3)
    assert 0 < np.mean(precisions[:, 1] == 0) < 5 / 6
    logarithms = [logm(matrix.astype(float)) for matrix in precisions[:, 1]]
    np.testing.assert_allclose(
        exported["descriptors/0-sice"][:, 1], vectorise(logarithms), atol=1e-3
    )


def test_the_kernel_follows_from_the_descriptors(exported):
    def share(name, base):
        array = exported[f"descriptors/{name}"]
        vectors, gamma = array[:].astype(float), array.attrs["gamma"]
        tensor = base(vectors[:, None, :, None], vectors[None, :, None], gamma)
        return np.einsum("pqij,ij->pq", tensor, array.attrs["weights"])

    expected = share("0-sice", lambda x, y, gamma: np.exp(-gamma * ((x - y) ** 2).sum(-1)))
    expected += share("1-covariance", lambda x, y, gamma: 2 * gamma * (x * y).sum(-1))
    kernel = exported["kernel"][:]
    np.testing.assert_allclose(kernel, expected, atol=1e-5)
    np.testing.assert_array_equal(kernel, kernel.T)
    assert np.linalg.eigvalsh(kernel).min() > -1e-5


@pytest.mark.parametrize("remove", [False, True])
def test_an_svm_on_the_kernel_gives_the_runs_scores(tmp_path, remove):
    settings = {"data": {"site": "site"}, "model": {"remove_confounds": remove, "weights": "emk"}}
    dasksice.run(
        toy_job(tmp_path, SEQUENCES, TABLE, descriptor=[SICE, LINEAR], **settings), tmp_path
    )
    assert list(dasksice.export(tmp_path, tmp_path / "k", only="kernel")) == [
        "id",
        "label",
        "kernel",
    ]
    kernel, train = zarr.open_array(tmp_path / "k/kernel")[:], TABLE["subject"] % 2 == 1
    svm = SVC(kernel="precomputed", C=1e9, tol=1e-6)
    svm.fit(kernel[train][:, train] + np.eye(train.sum()) / 100, TABLE["label"][train])
    margins = svm.decision_function(kernel[~train][:, train])
    scores = pd.read_csv(tmp_path / "predictions.csv")["score_a"].to_numpy()
    np.testing.assert_array_equal(scores.argsort(), margins.argsort())


def test_workers_export_a_new_unlabelled_store(run, exported, tmp_path, client):
    dasksice.write_store(tmp_path / "new.zarr", SEQUENCES[:4], {"id": list("wxyz")})
    dasksice.export(run / "model", tmp_path / "out.zarr", tmp_path / "new.zarr", client)
    group = zarr.open_group(tmp_path / "out.zarr", mode="r")
    assert group["id"][:].tolist() == list("wxyz")
    assert "label" not in group
    np.testing.assert_allclose(group["kernel"][:], exported["kernel"][:4, :4], atol=1e-5)


def test_the_command_takes_a_job(run, tmp_path):
    store = (run.parent / "toy.zarr").as_posix()
    (tmp_path / "job.toml").write_text(f'[data]\nstore = "{store}"\nwhere = {{ subject = 1 }}\n')
    words = f"export {run} job.toml --out o.zarr --only precisions --set cluster.kind=threads"
    command = [sys.executable, "-m", "dasksice", *words.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["id: 7", "label: 7", "precisions/0-sice: 7 x 2 x 6 x 6"]


def test_only_an_export_is_replaced_and_only_when_asked(run, tmp_path):
    out, notes = tmp_path / "out.zarr", tmp_path / "notes.txt"
    dasksice.export(run, out, only="kernel")
    with pytest.raises(InputError, match="already holds an export"):
        dasksice.export(run, out)
    dasksice.export(run, out, only="precisions", overwrite=True)
    assert set(zarr.open_group(out)) == {"id", "label", "precisions"}
    notes.write_text("mine")
    for taken in (notes, tmp_path, run, run.parent / "toy.zarr"):
        with pytest.raises(InputError, match="is not an export"):
            dasksice.export(run, taken, overwrite=True)
    assert notes.read_text() == "mine"


def test_refusals_leave_an_earlier_export_whole(run, tmp_path, monkeypatch):
    out = tmp_path / "out.zarr"
    dasksice.export(run, out, only="kernel")
    shutil.copytree(run / "model", tmp_path / "moved")
    other = toy_job(tmp_path, *linked_series(["a", "b"], channels=4), descriptor=[LINEAR])
    dasksice.run(other, tmp_path / "dense")
    monkeypatch.setattr(export, "MOST_KERNEL_ROWS", 10)
    for model, options, message in [
        (run, {"only": "kernal"}, "did you mean 'kernel'"),
        (run, {}, "at most 10 rows"),
        (run, {"overrides": [f"data.store={other['data']['store']}"]}, "other channels"),
        (tmp_path / "moved", {}, "not in the folder of a run"),
        (tmp_path / "dense", {"only": "precisions"}, "no precisions"),
    ]:
        with pytest.raises(InputError, match=message):
            dasksice.export(model, out, overwrite=True, **options)
    assert zarr.open_group(out).attrs["complete"]
