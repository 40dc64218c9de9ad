"""The commands as users call them: in new processes, on real workers."""

import json
import subprocess
import sys

import pandas as pd
import pytest


def dasksice(*arguments, cwd, status=0):
    command = [sys.executable, "-m", "dasksice", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    done = dasksice("demo", "--out", ".", cwd=folder)
    assert "simulated" in done.stdout
    assert "http://127.0.0.1:" in done.stderr
    return folder


def test_the_demo_fills_a_run_folder(demo):
    metrics = json.loads((demo / "metrics.json").read_text())
    assert 0.7 < metrics["accuracy"] < 1
    assert {"extract", "kernel", "weights", "svm", "predict"} <= set(metrics["seconds"])
    resolved = json.loads((demo / "resolved-job.json").read_text())
    assert resolved["job"]["model"]["weights"] == "beta"
    assert {"dasksice", "dask", "numpy"} <= set(resolved["versions"])
    assert (demo / "report.html").exists()


def test_predict_in_a_new_process_repeats_the_run(demo):
    dasksice("predict", "model", "simulated.zarr", "--out", "new.csv", cwd=demo)
    run, new = (pd.read_csv(demo / name, index_col="id") for name in ("predictions.csv", "new.csv"))
    assert len(new) == 320
    assert new["predicted"][run.index].equals(run["predicted"])


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("simulated.zarr", {"type": "store", "sequences": 320, "channels": 60}),
        ("model", {"type": "model", "skeleton": "kinect-v1"}),
        (".", {"type": "run", "group": "subject"}),
    ],
)
def test_inspect(demo, path, expected):
    assert (
        expected.items() <= json.loads(dasksice("inspect", path, "--json", cwd=demo).stdout).items()
    )


def test_inspect_sums_a_run_up_in_a_screenful(demo):
    lines = dasksice("inspect", ".", cwd=demo).stdout.splitlines()
    assert len(lines) < 60
    assert ["sice", "penalty"] in [line.split()[:2] for line in lines]


def test_plan_sweep_and_cache(demo):
    assert "extract" in dasksice("plan", "job.toml", cwd=demo).stdout
    grid = ("--set", "sweep.model.weights=['emk', 'mkl']", "--set", "cluster.kind=threads")
    assert (
        "model.weights = mkl"
        in dasksice("sweep", "job.toml", "--out", "sweep", *grid, cwd=demo).stdout
    )
    assert list(pd.read_csv(demo / "sweep/results.csv")["model.weights"]) == ["emk", "mkl"]

    def stages():
        listed = json.loads(dasksice("cache", "list", "job.toml", "--json", cwd=demo).stdout)
        return {entry["stage"] for entry in listed}

    before = stages()
    _, *listed, _ = dasksice("cache", "list", cwd=demo).stdout.splitlines()
    assert sorted(line.split()[0] for line in listed) == sorted(before)
    dasksice("cache", "prune", "--older-than", 1, cwd=demo)
    dasksice("cache", "prune", "--stage", "kernel", cwd=demo)
    assert before - stages() == {"kernel"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run job.toml --out x --set model.wieghts=m", "did you mean 'weights'"),
        ("run absent.toml --out x", "no such job file"),
        ("run metrics.json --out x", "not valid TOML"),
        ("predict simulated.zarr simulated.zarr --out x.csv", "neither a saved model"),
        ("predict model simulated.zarr --out notes.txt", "--overwrite"),
        ("predict model simulated.zarr --out x.xlsx", "end the name in .csv"),
        ("ingest table . x.zarr --on file", "give --join too"),
        ("inspect nowhere", "is not a sequence store, a model"),
        ("cache prune model --all", "not a dasksice cache"),
    ],
)
def test_bad_input_is_one_message_and_status_two(demo, arguments, message):
    (demo / "notes.txt").write_text("mine")
    (line,) = dasksice(*arguments.split(), cwd=demo, status=2).stderr.splitlines()
    assert message in line
