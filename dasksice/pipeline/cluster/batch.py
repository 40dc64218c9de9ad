"""Workers submitted to a batch system. The scheduler stays in the driver."""

import asyncio
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from distributed import Client, SpecCluster, Status

from dasksice.errors import InputError, RunError
from dasksice.pipeline.cluster.scheduler import any_free_port, client_of, quietly
from dasksice.pipeline.cluster.tls import Keys, given_keys, temporary_keys
from dasksice.pipeline.cluster.watch import await_first_worker
from dasksice.pipeline.progress import Progress
from dasksice.settings.cluster import Cluster
from dasksice.store.redaction import redact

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
        started = stack.enter_context(_scheduler(cluster, keys))
        client = stack.enter_context(client_of(started, progress))
        progress.say(f"waiting for {cluster.kind} to start workers; their logs go to {folder}")
        stack.enter_context(_submitted(started, cluster))
        advice = f"look at the queue and the logs in {folder}"
        await_first_worker(client, cluster.patience, advice, lambda: _check_jobs(started, cluster))
        # Not sooner: there were no tasks yet, so adapting would have cancelled the first job.
        if cluster.workers and cluster.min_workers is not None:
            started.adapt(minimum=cluster.min_workers, maximum=cluster.workers, wait_count=60)
        yield client


@contextmanager
def _scheduler(cluster: Cluster, keys: Keys | None) -> Iterator[SpecCluster]:
    from dasksice.pipeline.cluster.jobqueue import start_scheduler

    try:
        with any_free_port():
            started = start_scheduler(cluster, keys)
    except (ValueError, RuntimeError) as error:
        raise InputError(redact(f"cluster: {error}")) from None
    try:
        yield started
    finally:
        with quietly():
            started.close()  # This cancels the worker jobs, queued or running.


def _check_jobs(started: SpecCluster, cluster: Cluster) -> None:
    """Jobs that end before they connect would leave us waiting for hours. SLURM can tell us."""
    if cluster.kind != "slurm":
        return
    jobs = [job.job_id for job in started.workers.values()]
    queue = subprocess.run(
        ["squeue", "--me", "--noheader", "--format=%i"], capture_output=True, text=True
    )
    if jobs and queue.returncode == 0 and set(queue.stdout.split()).isdisjoint(jobs):
        log = Path(str(cluster.folder), f"worker-{jobs[0]}.log")
        ending = log.read_text(errors="replace").splitlines()[-3:] if log.exists() else []
        lines = [f"every worker job ended before it connected; see {log}", *ending]
        raise RunError(redact("\n".join(lines)))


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
    keeper = asyncio.run_coroutine_threadsafe(_keep(started), started.loop.asyncio_loop)
    try:
        yield
    finally:
        keeper.cancel()


async def _scale(started: SpecCluster, workers: int) -> None:
    """`scale` submits in the background, where a refusal would only be logged."""
    for name, job in list(started.workers.items()):
        if job.status == Status.failed:
            del started.workers[name]
    while len(started.worker_spec) < workers:
        started.worker_spec.update(started.new_worker_spec())
    await started


async def _keep(started: SpecCluster) -> None:
    """Replace the jobs that ended or were pre-empted, which Dask notices but never resubmits."""
    while True:
        await asyncio.sleep(_RESUBMIT_EVERY)
        with suppress(RuntimeError):  # A queue that is full now may have room at the next try.
            await asyncio.shield(_scale(started, 0))
