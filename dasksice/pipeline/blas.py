"""Dask runs one task a core, so BLAS must not spread each of them over all the cores."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

_LOCK = Lock()
# For each caller inside `one_blas_thread`, the limiter that the first of them made.
_holds: list[Any] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Pools that the whole process shares stay limited until its last caller leaves.

    BLAS rounds by its thread count, so one call must not lift the limit under another.
    """
    shared, own = _pools()
    with _LOCK:
        _holds.append(_holds[0] if _holds else shared.limit(limits=1))
    try:
        with own.limit(limits=1):
            yield
    finally:
        with _LOCK:
            hold = _holds.pop()
            if not _holds:
                with hold:  # Leaving it restores the limits, and lets other threads set them.
                    pass


@cache
def _pools() -> tuple[ThreadpoolController, ThreadpoolController]:
    """Those whose limit is the process's, and those in which each thread has its own."""
    import scipy.linalg  # noqa: F401  SciPy brings its own BLAS, which must be loaded to be seen.

    pools = ThreadpoolController()
    own = [pool["filepath"] for pool in pools.info() if pool.get("threading_layer") != "pthreads"]
    return pools.select(threading_layer="pthreads"), pools.select(filepath=own)
