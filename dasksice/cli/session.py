"""What a command works inside: a cluster, and progress shown to suit the terminal."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from dasksice.pipeline.cluster import connect
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.progress import Progress, logger
from dasksice.settings.cluster import Cluster


@contextmanager
def session(cluster: Cluster | None = None, workers: int | None = None) -> Iterator[Engine]:
    """An engine on `cluster`, or on that many local worker processes; 0 means threads."""
    if cluster is None:
        given = {} if workers is None else {"kind": "local", "workers": workers}
        cluster = Cluster.parse({"kind": "threads"} if workers == 0 else given)
    progress = terminal_progress()
    with connect(cluster, progress) as client:
        yield Engine(client, progress)


def terminal_progress() -> Progress:
    """Bars on a terminal; time-stamped lines in a batch system's log."""
    if sys.stderr.isatty():
        return _Bars()
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%F %T"))
    logger.handlers = [handler]
    logger.setLevel(logging.INFO)
    logger.propagate = False
    return Progress()


class _Bars(Progress):
    def __init__(self) -> None:
        self._console = Console(
            stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True
        )

    def say(self, message: str) -> None:
        self._console.print(message)

    def warn(self, message: str) -> None:
        self._console.print(f"warning: {message}", style="yellow")

    @contextmanager
    def stage(self, name: str, total: int) -> Iterator[Callable[[], None]]:
        columns = (
            bars.TextColumn("{task.description:<24}", markup=False),
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TimeRemainingColumn(),
        )
        with bars.Progress(*columns, console=self._console, transient=True) as display:
            bar = display.add_task(name, total=total)
            yield lambda: display.advance(bar)
