"""Classify multivariate sequences by how their channels vary together."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dasksice.errors import InputError, RunError
from dasksice.version import __version__

if TYPE_CHECKING:
    from dasksice.numerics.glasso import sice_path
    from dasksice.pipeline.ingest import write_store

__all__ = ["InputError", "RunError", "__version__", "sice_path", "write_store"]

# Loaded on first use, so that `dasksice --help` and workers import only what they need.
_HOMES = {
    "write_store": "pipeline.ingest",
    "sice_path": "numerics.glasso",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dasksice' has no attribute {name!r}")
    return getattr(import_module(f"dasksice.{_HOMES[name]}"), name)
