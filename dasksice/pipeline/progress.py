"""How a run tells of its work. The library logs; the command line draws bars."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger("dasksice")


class Progress:
    """Plain log lines: one when a stage starts, and one for each further quarter."""

    def say(self, message: str) -> None:
        logger.info(message)

    def warn(self, message: str) -> None:
        logger.warning(message)

    @contextmanager
    def stage(self, name: str, total: int) -> Iterator[Callable[[], None]]:
        """Yield a function to call after each of the stage's `total` steps."""
        done = 0

        def advance() -> None:
            nonlocal done
            done += 1
            if total >= 8 and 4 * done // total > 4 * (done - 1) // total:
                self.say(f"{name}: {done:,} of {total:,} done")

        self.say(f"{name}: {total:,} to do")
        yield advance


class Recording(Progress):
    """Passes everything on, but each line only once, and keeps the warnings for the report."""

    def __init__(self, shown: Progress) -> None:
        self.warnings: list[str] = []
        self._said: set[str] = set()
        self._shown = shown

    def say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._shown.say(message)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            self._shown.warn(message)

    @contextmanager
    def stage(self, name: str, total: int) -> Iterator[Callable[[], None]]:
        with self._shown.stage(name, total) as advance:
            yield advance


class WarningsOnly(Progress):
    def __init__(self, shown: Progress) -> None:
        self._shown = shown

    def say(self, message: str) -> None:
        """Dropped, and with it the lines of every stage."""

    def warn(self, message: str) -> None:
        self._shown.warn(message)
