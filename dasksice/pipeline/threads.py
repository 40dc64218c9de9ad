"""The driver's own cores, for steps too short to be worth a Dask task."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from dasksice.learning.problem import Spread
from dasksice.pipeline.blas import one_blas_thread
from dasksice.pipeline.cluster.resources import machine_cores


@contextmanager
def driver_threads() -> Iterator[Spread]:
    """A `map` on every core. The caller works too, and a thread is woken once for all the items."""
    cores = machine_cores()

    def spread(task: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        results = list(items)
        waiting = iter(range(len(results)))

        def drain() -> None:
            try:
                for number in waiting:
                    results[number] = task(results[number])
            finally:
                deque(waiting, maxlen=0)  # After a failure, the other threads stop too.

        helpers = [pool.submit(drain) for _ in range(min(cores, len(results)) - 1)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return results

    with ThreadPoolExecutor(cores) as pool, one_blas_thread():
        yield spread
