"""Workers submitted to a batch system through dask-jobqueue. The scheduler stays in the driver."""

import asyncio
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import dask
from distributed import Client, SpecCluster

from dasksice.errors import InputError, RunError
from dasksice.pipeline.cluster.scheduler import (
    LOOPBACK,
    any_free_port,
    client_of,
    dashboard_options,
    quietly,
)
from dasksice.pipeline.cluster.tls import Keys, given_keys, temporary_keys
from dasksice.pipeline.cluster.watch import await_first_worker
from dasksice.pipeline.progress import Progress
from dasksice.settings.cluster import Cluster
from dasksice.store.redaction import redact


class _System(NamedTuple):
    cluster_class: str
    account_key: str
    # Passing on the environment gives workers the S3 credentials without writing them to a script.
    inherit_environment: tuple[str, ...]


_SYSTEMS = {
    "slurm": _System("SLURMCluster", "account", ("--export=ALL",)),
    "pbs": _System("PBSCluster", "account", ("-V",)),
    "moab": _System("MoabCluster", "account", ("-V",)),
    "sge": _System("SGECluster", "project", ("-V",)),
    "lsf": _System("LSFCluster", "project", ()),
    "oar": _System("OARCluster", "project", ()),
    "htcondor": _System("HTCondorCluster", "", ("getenv = true",)),
}
_RESUBMIT_EVERY = 5


@contextmanager
def open_client(cluster: Cluster, progress: Progress) -> Iterator[Client]:
    if not (find_spec("dask_jobqueue") and find_spec("cryptography")):
        raise InputError(f"cluster: kind {cluster.kind!r} needs dasksice's [jobqueue] extra")
    cluster = cluster.anchored(Path.cwd())
    folder = Path(str(cluster.folder))
    with ExitStack() as stack:
        keys = given_keys(cluster)
        folder.mkdir(parents=True, exist_ok=True)
        if cluster.tls and not keys:
            keys = stack.enter_context(temporary_keys(folder))
        started = stack.enter_context(unscaled(cluster, keys))
        client = stack.enter_context(client_of(started, progress))
        progress.say(f"waiting for {cluster.kind} to start workers; their logs go to {folder}")
        stack.enter_context(_submitted(started, cluster))
        await_first_worker(client, cluster.patience, f"look at the queue and the logs in {folder}")
        yield client


@contextmanager
def unscaled(cluster: Cluster, keys: Keys | None) -> Iterator[Any]:
    """A running scheduler that knows how to submit worker jobs, and cancels them at the end."""
    system = _SYSTEMS[cluster.kind]
    cluster_class = getattr(import_module("dask_jobqueue"), system.cluster_class)
    options = _job_options(cluster, keys)

    class Job(cluster_class.job_cls):  # type: ignore[name-defined]
        # dask-jobqueue would add the keys' paths to the worker's command without quoting them.
        def __init__(self, *args: Any, security: Any = None, **options: Any) -> None:
            super().__init__(*args, **options)

    try:
        with any_free_port():
            started = cluster_class(
                job_cls=Job,
                security=keys and keys.security(),
                scheduler_options=_site(cluster, "scheduler-options", {})
                | dashboard_options(cluster),
                **options,
            )
    except (ValueError, RuntimeError) as error:
        raise InputError(redact(f"cluster: {error}")) from None
    try:
        yield started
    finally:
        with quietly():
            started.close()


def _job_options(cluster: Cluster, keys: Keys | None) -> dict[str, Any]:
    """Our settings in dask-jobqueue's terms, on top of what the site's jobqueue.yaml gives."""
    system = _SYSTEMS[cluster.kind]
    arguments = ["--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0", *_lifetime(cluster)]
    if keys:
        arguments += ["--tls-ca-file", keys.ca, "--tls-cert", keys.cert, "--tls-key", keys.key]
    directives = [*system.inherit_environment, *cluster.directives]
    options = {
        "job_name": "dasksice-worker",
        "processes": 1,
        "cores": cluster.threads or 1,
        "memory": f"{cluster.memory:d}B",
        "python": cluster.python or _site(cluster, "python", shlex.quote(sys.executable)),
        "interface": cluster.interface,
        "queue": cluster.queue,
        system.account_key: cluster.account,
        "walltime": cluster.walltime and _clock(cluster.walltime, cluster.kind),
        "log_directory": cluster.folder,
        "job_script_prologue": [*_site(cluster, "job-script-prologue", []), *cluster.prologue],
        "worker_extra_args": [*_site(cluster, "worker-extra-args", []), shlex.join(arguments)],
    }
    if cluster.kind == "slurm":
        # Quoted here, because dask-jobqueue's own directive breaks at a space in the path.
        directives.insert(0, f'--output="{options.pop("log_directory")}/worker-%j.log"')
    if cluster.kind == "htcondor":
        options["disk"] = _site(cluster, "disk", "1GB")
        pairs = (line.partition("=") for line in directives)
        ours = {name.strip(): value.strip() for name, _, value in pairs}
        options["job_extra_directives"] = _site(cluster, "job-extra-directives", {}) | ours
    else:
        options["job_extra_directives"] = _site(cluster, "job-extra-directives", []) + directives
    return {key: value for key, value in options.items() if value is not None}


def _site(cluster: Cluster, key: str, default: Any) -> Any:
    return dask.config.get(f"jobqueue.{cluster.kind}.{key}", None) or default


def _clock(seconds: float, kind: str) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours_and_minutes = f"{minutes // 60:02}:{minutes % 60:02}"
    return hours_and_minutes if kind == "lsf" else f"{hours_and_minutes}:{seconds:02}"


def _lifetime(cluster: Cluster) -> list[str]:
    """Workers hand over their results and retire, not all at once, before their time is up."""
    if not cluster.walltime:
        return []
    margin = min(cluster.walltime / 5, 600)
    lifetime, stagger = cluster.walltime - 1.5 * margin, margin / 2
    return ["--lifetime", f"{lifetime:.0f}s", "--lifetime-stagger", f"{stagger:.0f}s"]


@contextmanager
def _submitted(started: Any, cluster: Cluster) -> Iterator[None]:
    command = shlex.split(started.job_cls.submit_command)[0]
    if not shutil.which(command):
        raise InputError(f"cluster: kind {cluster.kind!r} needs {command}, which is not on PATH")
    adaptive = cluster.min_workers is not None
    try:
        started.sync(_scale, started, (cluster.min_workers or 1) if adaptive else cluster.workers)
    except RuntimeError as error:
        refusal = str(error).rpartition("stderr:")[2].strip()
        raise RunError(redact(f"{command} refused a worker job: {refusal}")) from None
    keeper = asyncio.run_coroutine_threadsafe(_keep(started, cluster), started.loop.asyncio_loop)
    try:
        yield
    finally:
        keeper.cancel()


async def _scale(started: SpecCluster, workers: int) -> None:
    """`scale` submits in the background, where a refusal would only be logged."""
    while len(started.worker_spec) < workers:
        started.worker_spec.update(started.new_worker_spec())
    await started


async def _keep(started: SpecCluster, cluster: Cluster) -> None:
    """Replace the jobs that ended or were pre-empted, which Dask notices but never resubmits."""
    if cluster.min_workers is not None:
        # Until a worker has come there are no tasks, and adapting would cancel the first job.
        while not started.scheduler.workers:
            await asyncio.sleep(1)
        started.adapt(minimum=cluster.min_workers, maximum=cluster.workers, wait_count=60)
    while True:
        await asyncio.sleep(_RESUBMIT_EVERY)
        with suppress(RuntimeError):  # A queue that is full now may have room at the next try.
            await asyncio.shield(_scale(started, 0))
