import os
import socket
from pathlib import Path
from urllib.request import urlopen

import pytest
from distributed import default_client
from services import LOOPBACK
from threadpoolctl import threadpool_info

from dasksice.errors import RunError
from dasksice.pipeline.cluster import connect, performance_report, prepare
from dasksice.pipeline.engine import Engine
from dasksice.settings.cluster import Cluster

ONE_WORKER = Cluster(kind="local", workers=1, dashboard_port=0)


def test_threads_need_no_client(progress):
    with connect(Cluster(kind="threads"), progress) as client:
        assert client is None


def test_a_busy_port_moves_the_dashboard(progress, recwarn):
    with socket.create_server((LOOPBACK, 0)) as squatter:
        busy = squatter.getsockname()[1]
        with connect(Cluster(workers=1, dashboard_port=busy), progress):
            link = progress.lines[0].removeprefix("dashboard: ")
            assert f":{busy}/" not in link
            with urlopen(link) as page:
                assert b"bokeh" in page.read()
            with pytest.raises(ValueError, match="No clients"):
                default_client()
    assert not [warning for warning in recwarn if "Port" in str(warning.message)]


def test_workers_inherit_the_environment_but_not_its_threads(progress, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("PLANTED", "late")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    with connect(ONE_WORKER, progress) as client:
        assert client.submit(os.getenv, "PLANTED").result() == "late"
        assert {pool["num_threads"] for pool in client.submit(threadpool_info).result()} == {1}
    assert os.environ["OMP_NUM_THREADS"] == "2"
    assert "OPENBLAS_NUM_THREADS" not in os.environ


def test_a_task_outlives_several_workers_but_not_all(progress, tmp_path, monkeypatch):
    monkeypatch.setattr("dasksice.pipeline.cluster.admission.ALLOWED_FAILURES", 5)

    def die(times):
        if len(os.listdir(tmp_path)) < times:  # noqa: PTH208
            Path(tmp_path, str(os.getpid())).touch()
            os.kill(os.getpid(), 9)
        return "survived"

    with (
        pytest.raises(RunError, match="6 workers died under one task of doomed"),
        connect(ONE_WORKER, progress) as client,
    ):
        prepare(client, [])
        assert Engine(client).map("unlucky", die, [5]) == ["survived"]
        Engine(client).map("doomed", die, [100])


def test_a_cluster_left_without_workers_gives_up(progress):
    with (
        pytest.raises(RunError, match=r"has had no workers for 1\.00 s"),
        connect(Cluster(workers=1, wait=1, dashboard_port=0), progress) as client,
    ):
        client.retire_workers(list(client.nthreads()))
        Engine(client).map("orphan", abs, [1])


def test_the_performance_report_names_stages_and_never_fails_a_job(progress, tmp_path, caplog):
    report = tmp_path / "performance.html"
    with connect(ONE_WORKER, progress) as client:
        with performance_report(client, str(report)):
            Engine(client).map("describe", abs, [1, 2])
        assert "describe" in report.read_text()
        with performance_report(client, str(report / "under-a-file.html")):
            pass
    assert "no performance report" in caplog.text
