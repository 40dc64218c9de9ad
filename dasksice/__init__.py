"""Classify multivariate sequences by how their channels vary together."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dasksice.errors import InputError, RunError
from dasksice.version import __version__

if TYPE_CHECKING:
    from dasksice.api import export, plan, predict, run, sweep
    from dasksice.estimators import SequenceClassifier
    from dasksice.numerics.glasso import sice_path
    from dasksice.pipeline.ingest import write_store

__all__ = [
    "InputError",
    "RunError",
    "SequenceClassifier",
    "__version__",
    "export",
    "plan",
    "predict",
    "run",
    "sice_path",
    "sweep",
    "write_store",
]

# Loaded on first use, so that `dasksice --help` and workers import only what they need.
_HOMES = {
    **dict.fromkeys(("export", "plan", "predict", "run", "sweep"), "api"),
    "SequenceClassifier": "estimators",
    "write_store": "pipeline.ingest",
    "sice_path": "numerics.glasso",
}


def __dir__() -> list[str]:
    from dasksice.estimators.transformers import TRANSFORMERS

    return [*__all__, *(transformer.__name__ for transformer in TRANSFORMERS.values())]


def __getattr__(name: str) -> Any:
    home = "estimators.transformers" if name.endswith("Transformer") else _HOMES.get(name)
    if home is None:
        raise AttributeError(f"module 'dasksice' has no attribute {name!r}")
    return getattr(import_module(f"dasksice.{home}"), name)
