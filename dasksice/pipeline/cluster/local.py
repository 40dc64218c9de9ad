"""Worker processes on this machine, reachable on loopback only."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

import dask
from distributed import Client, LocalCluster

from dasksice.pipeline.cluster.forkserver import METHOD, ONE_BLAS_THREAD
from dasksice.pipeline.cluster.resources import capacity
from dasksice.pipeline.cluster.scheduler import (
    LOOPBACK,
    any_free_port,
    client_of,
    dashboard_options,
    quietly,
)
from dasksice.pipeline.progress import Progress
from dasksice.settings.cluster import Cluster

_CONFIG = {
    "distributed.worker.multiprocessing-method": METHOD,
    # Dask would write these into the driver's environment, and so cap the driver's BLAS too.
    "distributed.nanny.pre-spawn-environ": {},
}


@contextmanager
def open_client(cluster: Cluster, progress: Progress) -> Iterator[Client]:
    room = capacity(cluster, None)
    threads = room.threads // room.workers
    with dask.config.set(_CONFIG):
        with any_free_port():
            started = LocalCluster(
                n_workers=room.workers,
                threads_per_worker=threads,
                memory_limit=room.task_memory * threads,
                host=LOOPBACK,
                scheduler_kwargs=dashboard_options(cluster),
                # A task's error reaches the driver, which reports it once.
                silence_logs=logging.CRITICAL,
                # The fork server may be older than the latest change to the environment.
                env=os.environ | ONE_BLAS_THREAD,
            )
        try:
            with client_of(started, progress) as client:
                yield client
        finally:
            with quietly():
                started.sync(_kill_workers, started)
                started.close()


async def _kill_workers(started: LocalCluster) -> None:
    """Workers hold nothing that is not on disk, and a polite stop waits for running tasks."""
    for nanny in started.workers.values():
        nanny.close_gracefully()
    for nanny in list(started.workers.values()):
        if nanny.is_alive():
            await nanny.process.process.kill()
