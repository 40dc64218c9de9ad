"""Starting, checking, watching and stopping the cluster that a job runs on.

Importing this package loads no Dask, so a command can call `start_early` before its slow imports.
"""

from dasksice.pipeline.cluster.connection import connect, prepare
from dasksice.pipeline.cluster.forkserver import start_early
from dasksice.pipeline.cluster.performance import performance_report
from dasksice.pipeline.cluster.resources import Capacity, capacity
from dasksice.pipeline.cluster.signals import stop_on_sigterm

__all__ = [
    "Capacity",
    "capacity",
    "connect",
    "performance_report",
    "prepare",
    "start_early",
    "stop_on_sigterm",
]
