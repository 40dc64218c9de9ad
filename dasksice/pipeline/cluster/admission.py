"""What a worker must have before it takes a job's tasks, and what changes on it meanwhile."""

import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Any, ClassVar

from distributed import Client, Scheduler, SchedulerPlugin, Worker, WorkerPlugin
from threadpoolctl import threadpool_limits

from dasksice.errors import InputError, RunError, some
from dasksice.store import files
from dasksice.store.redaction import redact
from dasksice.version import __version__

# Dask blames every task on a worker that dies, so its own limit of 3 is soon met by pre-emption.
ALLOWED_FAILURES = 20


def admit(client: Client, urls: Sequence[str]) -> ExitStack:
    _check_versions(client)
    # What the driver cannot see either is not a fault of the cluster.
    urls = [url for url in urls if files.exists(url)]
    if faults := _grouped(client.run(_sight_fault, urls, on_error="ignore")):
        raise InputError(
            f"{faults}. Keep the store, cache and output on storage that every worker shares."
        )
    name = f"dasksice-{uuid.uuid4().hex}"
    client.register_plugin(_Lease(name, client.id), name=name)
    with suppress(OSError):  # A worker that dies now is checked again if it comes back.
        client.register_plugin(_Admission(__version__, urls), name=name)
    undo = ExitStack()
    undo.callback(_release, client, name)
    return undo


def _check_versions(client: Client) -> None:
    expected = __version__

    # Nested, so that it is sent whole and runs even where there is no dasksice to import.
    def fault() -> str | None:
        try:
            from dasksice.version import __version__ as found
        except ImportError:
            return "no dasksice"
        return None if found == expected else f"dasksice {found}"

    answers = {
        "the scheduler": client.run_on_scheduler(fault),
        **client.run(fault, on_error="ignore"),
    }
    if faults := _grouped({who: what and f"has {what}" for who, what in answers.items()}):
        raise RunError(f"{faults}. Install dasksice {expected} there, as the driver has.")


def _grouped(faults: Mapping[str, str | None]) -> str:
    sufferers = defaultdict(list)
    for who, fault in faults.items():
        if fault:
            sufferers[fault].append(f"worker {who}" if "://" in who else who)
    return "; ".join(f"{some(who, 3)}: {fault}" for fault, who in sufferers.items())


def _sight_fault(urls: Sequence[str]) -> str | None:
    for url in urls:
        try:
            if not files.exists(url):
                return redact(f"cannot see {url}")
        except Exception as error:  # Each file system has errors of its own.
            return redact(f"cannot see {url} ({type(error).__name__}: {error})")
    return None


class _Admission(WorkerPlugin):
    """Keeps an unfit worker from joining, and holds a fit one to a single BLAS thread."""

    # Thread limits belong to a process, which several workers and jobs may share.
    _holders: ClassVar[set[int]] = set()
    _limits: ClassVar[ExitStack] = ExitStack()

    def __init__(self, version: str, urls: Sequence[str]) -> None:
        self.version, self.urls = version, urls

    def setup(self, worker: Worker) -> None:
        if self.version != __version__:
            raise RunError(f"this worker has dasksice {__version__}; the job needs {self.version}")
        if fault := _sight_fault(self.urls):
            raise RunError(f"this worker {fault}")
        import scipy.linalg  # noqa: F401  SciPy brings its own BLAS, which must be loaded to be seen.

        if not self._holders:
            self._limits.enter_context(threadpool_limits(limits=1))
        self._holders.add(id(self))

    def teardown(self, worker: Worker) -> None:
        self._holders.discard(id(self))
        if not self._holders:
            self._limits.close()


class _Lease(SchedulerPlugin):
    """Undoes a job's changes to the cluster when it ends, even if its driver is killed."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self.client = name, client

    async def start(self, scheduler: Scheduler) -> None:
        usual = (lease.usual_failures for lease in self._others(scheduler))
        self.usual_failures: int = next(usual, scheduler.allowed_failures)
        scheduler.allowed_failures = max(self.usual_failures, ALLOWED_FAILURES)

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.client:
            scheduler.loop.add_callback(self.end, scheduler)

    async def end(self, scheduler: Scheduler) -> None:
        scheduler.remove_plugin(self.name)
        if not self._others(scheduler):
            scheduler.allowed_failures = self.usual_failures
        with suppress(OSError):  # A worker that is leaving has nothing to undo.
            await scheduler.unregister_worker_plugin(None, self.name)

    def _others(self, scheduler: Scheduler) -> list["_Lease"]:
        plugins = scheduler.plugins.values()
        return [lease for lease in plugins if isinstance(lease, _Lease) and lease is not self]


def _release(client: Client, name: str) -> None:
    if client.status == "running":
        with suppress(OSError):
            client.run_on_scheduler(_end_lease, name)


async def _end_lease(name: str, dask_scheduler: Any) -> None:
    await dask_scheduler.plugins[name].end(dask_scheduler)
