"""Imported by the fork server alone: the start-up work that local workers then share."""

import atexit
import gc
import os
from importlib import import_module

MODULES = (
    "distributed",
    "dask.array",
    "scipy.linalg",
    "numba",
    "zarr",
    "dasksice.pipeline.cluster.admission",
)

gc.disable()
for module in MODULES:
    import_module(module)
# The collector would otherwise touch, and so copy, every shared page in every worker.
gc.freeze()
gc.enable()

# The server holds nothing to save, and unloading these modules would keep the caller waiting.
atexit.register(os._exit, 0)
