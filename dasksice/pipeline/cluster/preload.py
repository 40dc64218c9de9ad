"""Imported by the fork server alone: the start-up work that local workers then share."""

import atexit
import gc
import multiprocessing
import os
from importlib import import_module

MODULES = (
    "distributed",
    "dask.array",
    "scipy.linalg",
    "dasksice.pipeline.cluster.admission",
    "dasksice.pipeline.run",
)


def _start_numba() -> None:
    """Numba loads its tables at a kernel's first call, even when that kernel is in its cache."""
    from numba.core.registry import cpu_target

    cpu_target.target_context.refresh()


def _start_blosc() -> None:
    """Blosc makes a lock at its first use. A worker's would be a named one, left by any kill."""
    from numcodecs import Blosc

    multiprocessing.set_start_method("fork", force=True)
    Blosc().encode(b"first use")


gc.disable()
for module in MODULES:
    import_module(module)
_start_numba()
_start_blosc()
# The collector would otherwise touch, and so copy, every shared page in every worker.
gc.freeze()
gc.enable()

# The server holds nothing to save, and unloading these modules would keep the caller waiting.
atexit.register(os._exit, 0)
