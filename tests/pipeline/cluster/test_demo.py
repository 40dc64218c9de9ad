"""The demo job as users start it, on real schedulers and storage."""

import io
import json
import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import pandas as pd
import pytest
import yaml
from services import (
    DEPLOY,
    LOOPBACK,
    SECRET,
    SILENT,
    dask_arguments,
    family,
    free_port,
    is_alive,
    listeners,
    outcome_of,
    output_of,
    program,
    queued_jobs,
    running,
    s3_server,
    until,
)

import dasksice
from dasksice.errors import RunError
from dasksice.pipeline.cluster import connect
from dasksice.pipeline.progress import Progress
from dasksice.settings.cluster import Cluster
from dasksice.store import files


class Demo(NamedTuple):
    folder: os.PathLike
    log: list[str]
    listeners: set


def settings(**keys):
    """[cluster] keys as command-line arguments."""
    return [f"--set=cluster.{key}={json.dumps(value)}" for key, value in keys.items()]


def predicted(file):
    return pd.read_csv(file, index_col="id")["predicted"].to_dict()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo with no settings, and every address at which it was seen to listen."""
    folder, seen = tmp_path_factory.mktemp("demo"), set()
    environment = os.environ | {"DASK_SCHEDULER_ADDRESS": ""}
    with (
        (folder / "log").open("w") as log,
        running("dasksice", "demo", "--out", folder, stderr=log, env=environment) as driver,
    ):
        until(lambda: seen.update(listeners(driver.pid)) or driver.poll() is not None, 900)
    assert driver.returncode == 0, (folder / "log").read_text()
    return Demo(folder, (folder / "log").read_text().splitlines(), seen)


@pytest.fixture
def expected(demo):
    return predicted(demo.folder / "predictions.csv")


def test_a_default_run_listens_on_loopback_only(demo):
    assert len(demo.listeners) >= 4  # The scheduler, its dashboard, a nanny and a worker.
    assert {address.ip for address in demo.listeners} == {LOOPBACK}


def test_a_run_without_a_terminal_logs_plain_lines_and_nothing_else(demo):
    assert [line for line in demo.log if line.split()[2:3] != ["INFO"]] == []
    assert "extract-sice" in (demo.folder / "performance.html").read_text()


def test_sigterm_stops_every_process(tmp_path):
    arguments = ["demo", "--out", tmp_path, *settings(dashboard_port=0)]
    with running("dasksice", *arguments, stderr=subprocess.PIPE, text=True) as driver:
        next(line for line in driver.stderr if "extract-sice" in line)
        processes = family(driver.pid)
        driver.terminate()
        rest = driver.stderr.readlines()
        assert driver.wait() == 128 + signal.SIGTERM
    assert [line for line in rest if " INFO " not in line] == []
    until(lambda: not any(map(is_alive, processes)))
    assert not (tmp_path / "metrics.json").exists()


def test_through_sbatch_with_a_requeue(slurm, expected, tmp_path):
    cluster = settings(
        kind="slurm",
        workers=2,
        memory="2GB",
        interface="lo",
        walltime="30m",
        dashboard_port=0,
        prologue=[f"export AWS_SECRET_ACCESS_KEY={SECRET}"],
    )
    command = [DEPLOY / "slurm/requeue.sbatch", program("dasksice"), "demo", "--out", "a", *cluster]
    job = output_of("sbatch", "--parsable", *command, cwd=tmp_path).strip()
    log = tmp_path / f"dasksice-{job}.log"
    until(lambda: log.exists() and "extract-sice" in log.read_text())
    assert len(queued_jobs("--name=dasksice-worker")) == 2
    output_of("scancel", "--batch", "--signal=USR1", job)  # As SLURM does near the wall time.

    until(lambda: job in queued_jobs("--states=PENDING"))
    assert not queued_jobs("--name=dasksice-worker", "--states=PENDING,RUNNING")
    output_of("scontrol", "update", f"JobId={job}", "StartTime=now+2")
    until(lambda: not queued_jobs())

    assert "JobState=COMPLETED" in output_of("scontrol", "show", "job", job), log.read_text()
    assert predicted(tmp_path / "a/predictions.csv") == expected
    assert "Traceback" not in log.read_text()
    assert any("tls://" in file.read_text() for file in tmp_path.rglob("worker-*.log"))
    written = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert [file for file in written if SECRET.encode() in file.read_bytes()] == []


@contextmanager
def composed_cluster(keys):
    """The compose file's scheduler and workers as plain processes; yields its environment."""
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    port = free_port()
    environment = os.environ | {
        name: value.replace("/keys", str(keys)).replace("scheduler:8786", f"{LOOPBACK}:{port}")
        for name, value in services["job"]["environment"].items()
        if value
    }
    with ExitStack() as stack:
        for name, own_port in (("scheduler", port), ("worker", 0), ("worker", 0)):
            command = [*services[name]["command"], *dask_arguments(own_port)]
            stack.enter_context(running(*command, env=environment, cwd=keys, **SILENT))
        yield environment


def test_through_a_tls_scheduler(expected, tmp_path, progress):
    program("openssl")
    for owner in ("ours", "strangers"):
        output_of(DEPLOY / "make-keys", tmp_path / owner)

    def with_keys(address, owner, wait):
        ca, cert, key = "ours/cert.pem", f"{owner}/cert.pem", f"{owner}/key.pem"
        cluster = Cluster(address=address, tls_ca=ca, tls_cert=cert, tls_key=key, wait=wait)
        return connect(cluster.anchored(tmp_path), progress)

    with composed_cluster(tmp_path / "ours") as environment:
        output_of("dasksice", "demo", "--out", tmp_path / "a", env=environment)
        address = environment["DASK_SCHEDULER_ADDRESS"]
        with with_keys(address, "ours", 120) as client:
            assert all(worker.startswith("tls://") for worker in client.nthreads())
            events = [event for _, event in client.get_events("dasksice-weights")]
        with pytest.raises(RunError, match="cannot reach"), with_keys(address, "strangers", 1):
            pass
    assert predicted(tmp_path / "a/predictions.csv") == expected

    training = json.loads((tmp_path / "a/metrics.json").read_text())["training"]
    assert [event["bound"] for event in events] == pytest.approx(training["bounds"])
    assert [event["iteration"] for event in events] == list(range(len(events)))
    assert sum(events[-1]["weights"][0]) == pytest.approx(1)


def test_with_everything_on_s3(expected, tmp_path):
    url, own_port = "s3://bucket/demo", settings(dashboard_port=0)
    commands = [
        ["demo", "--out", url, *own_port],
        ["predict", url, f"{url}/simulated.zarr", "--out", "s3://bucket/new.csv", *own_port],
        ["inspect", f"{url}/model"],
        ["cache", "list", f"{url}/job.toml"],
    ]
    with s3_server() as bucket:
        outcomes = [outcome_of("dasksice", *command, cwd=tmp_path) for command in commands]
        objects = bucket.cat(bucket.find("bucket"))
    for outcome in outcomes:
        assert outcome.returncode == 0, outcome.stderr
        assert SECRET not in outcome.stdout + outcome.stderr
        assert [line for line in outcome.stderr.splitlines() if " INFO " not in line] == []
    assert "kernel" in outcomes[-1].stdout
    assert predicted(io.BytesIO(objects["bucket/demo/predictions.csv"])) == expected
    assert predicted(io.BytesIO(objects["bucket/new.csv"])).items() > expected.items()
    assert {"bucket/demo/report.html", "bucket/demo/resolved-job.json"} < objects.keys()
    assert [name for name, content in objects.items() if SECRET.encode() in content] == []
    assert list(tmp_path.iterdir()) == []


def test_s3_without_credentials_is_one_line(tmp_path, monkeypatch):
    with s3_server(), monkeypatch.context() as patch:
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            patch.delenv(name)
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
            patch.setenv(name, str(tmp_path / "absent"))
        outcome = outcome_of("dasksice", "inspect", "s3://bucket/demo")
    assert (outcome.returncode, outcome.stderr) == (1, "error: Unable to locate credentials\n")


def test_a_refused_write_to_s3_names_its_url():
    with s3_server(), pytest.raises(OSError, match="does not exist: 's3://absent/notes'"):
        files.write_bytes("s3://absent/notes", b"")


class Visitor(Progress):
    """Follows the dashboard's link as prediction begins, and reads the task stream there."""

    TASK_STREAM = """() => [...Bokeh.documents[0].all_models]
        .filter(model => model.data?.worker_thread && model.data.name)
        .flatMap(model => [...model.data.name])"""

    def __init__(self, page):
        self.page, self.link, self.tasks = page, None, set()

    def say(self, message):
        if message.startswith("dashboard: "):
            self.link = message.removeprefix("dashboard: ")
        if message.startswith("predict: "):
            self.page.goto(self.link)
            self.page.wait_for_function("window.Bokeh?.documents.length")
            self.page.wait_for_function(f"({self.TASK_STREAM})().some(t => t.includes('kernel'))")
            self.tasks = set(self.page.evaluate(self.TASK_STREAM))
            self.page.close()


def test_the_dashboard_shows_named_tasks_in_a_browser(demo, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    only_loopback = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}"
    with playwright.sync_playwright() as browsers:
        browser = browsers.chromium.launch(
            executable_path=program("chromium"), args=[only_loopback]
        )
        page = browser.new_page()
        page.set_default_timeout(240_000)
        dasksice.run(
            demo.folder / "job.toml",
            tmp_path / "a",
            overrides=[f"cache.path={json.dumps(str(tmp_path / 'cache'))}"],
            cluster=Cluster(kind="local", workers=2, dashboard_port=0),
            progress=(visitor := Visitor(page)),
        )
    assert visitor.tasks >= {"extract-sice", "gather-vectors", "kernel-tensor"}
