"""Ends a job with a clear error, not a hang or a traceback, when its cluster fails it."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from dask.utils import format_time, key_split
from distributed import Client, Future, KilledWorker
from distributed.comm import CommClosedError

from dasksice.errors import RunError

_RESUME = "Finished work is kept: run the same command again to continue."


@contextmanager
def watching(client: Client, patience: float) -> Iterator[None]:
    """Give up on tasks that have had no worker for `patience` seconds."""
    starved = asyncio.Event()
    loop: Any = client.loop
    watch = asyncio.run_coroutine_threadsafe(
        _cancel_when_starved(client, patience, starved), loop.asyncio_loop
    )
    try:
        yield
    except KilledWorker as error:
        raise RunError(
            f"{error.allowed_failures + 1} workers died under one task of {key_split(error.task)}, "
            f"most likely for want of memory; raise cluster.memory. {_RESUME}"
        ) from None
    except Exception as error:
        if starved.is_set():
            raise RunError(
                f"the cluster has had no workers for {format_time(patience)} (cluster.wait). "
                + _RESUME
            ) from None
        if client.status != "running" or isinstance(error, CancelledError | CommClosedError):
            raise RunError(f"the connection to the scheduler was lost. {_RESUME}") from error
        raise
    finally:
        watch.cancel()


def await_first_worker(
    client: Client, patience: float, advice: str, check: Callable[[], None] = lambda: None
) -> None:
    """Wait for a worker, calling `check` ever less often so that it can give up sooner."""
    deadline, pause = time.monotonic() + patience, 2.0
    while (left := deadline - time.monotonic()) > 0:
        with suppress(TimeoutError):
            client.wait_for_workers(1, timeout=min(pause, left))
            return
        check()
        pause = min(2 * pause, 60)
    raise RunError(f"no worker arrived within {format_time(patience)} (cluster.wait); {advice}")


async def _cancel_when_starved(client: Client, patience: float, starved: asyncio.Event) -> None:
    last_fed = time.monotonic()
    while client.status == "running":
        await asyncio.sleep(min(patience / 4, 5))
        with suppress(OSError):
            # An adaptive cluster rightly has no workers while the driver asks for nothing.
            if not client.futures or await client.scheduler.ncores():
                last_fed = time.monotonic()
            elif time.monotonic() - last_fed > patience:
                starved.set()
                futures: list[Future] = [Future(key, client) for key in list(client.futures)]
                await client.cancel(futures, asynchronous=True)
