import os
import stat
from typing import get_args

import dask
import pytest
from services import output_of, queued_jobs, until

from dasksice.errors import InputError, RunError
from dasksice.pipeline.cluster import connect
from dasksice.pipeline.engine import Engine
from dasksice.settings.cluster import BatchKind, Cluster

pytest.importorskip("dask_jobqueue")


@pytest.fixture
def settings(tmp_path):
    def make(**changes):
        usual = {"kind": "slurm", "workers": 1, "memory": "2GB", "interface": "lo", "wait": 120}
        return Cluster(**usual | changes, dashboard_port=0).anchored(tmp_path / "my study")

    return make


@pytest.mark.parametrize("kind", get_args(BatchKind))
def test_every_batch_system_gets_a_job_script(kind, settings):
    from dasksice.pipeline.cluster.jobqueue import start_scheduler

    queue = {"queue": "short", "account": "lab7", "walltime": "2h"} if kind != "htcondor" else {}
    cluster = settings(kind=kind, prologue=["module load python"], directives=["x=y"], **queue)
    with start_scheduler(cluster, None) as started:
        script = started.job_script()
    expected = ["module load python", "x = y" if kind == "htcondor" else "x=y", "--interface lo"]
    expected += ["short", "lab7", "02:00", "--lifetime 6300s"] if queue else []
    assert [piece for piece in expected if piece not in script] == []


def test_a_missing_batch_system_is_named(settings, progress, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="needs sbatch"), connect(settings(), progress):
        pass


def test_a_preempted_worker_is_replaced(slurm, settings, progress, tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTED_TOKEN", "hunter2")
    monkeypatch.setattr("dasksice.pipeline.cluster.batch._RESUBMIT_EVERY", 0.2)
    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": "0.1s"}),
        connect(settings(min_workers=0), progress) as client,
    ):
        assert client.scheduler.address.startswith("tls://")
        (key,) = tmp_path.rglob("key.pem")
        assert stat.S_IMODE(key.stat().st_mode) == 0o600
        (job,) = queued_jobs()
        assert "hunter2" not in output_of("scontrol", "write", "batch_script", job, "-")
        output_of("scancel", job)
        until(lambda: not client.nthreads())
        assert Engine(client).map("read", os.getenv, ["PLANTED_TOKEN"]) == ["hunter2"]
    assert not key.parent.exists()
    assert not queued_jobs("--states=PENDING,RUNNING")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"queue": "absent"}, "sbatch refused a worker job: .*invalid partition"),
        ({"prologue": ["echo no such module; exit 1"]}, "before it connected.*\nno such module"),
        ({"directives": ["--hold"], "wait": 1, "tls": False}, "no worker arrived within 1.00 s"),
    ],
)
def test_workers_that_never_come_end_the_job(slurm, settings, progress, changes, message):
    with pytest.raises(RunError, match=message), connect(settings(**changes), progress):
        pass
    assert not queued_jobs("--states=PENDING,RUNNING")
