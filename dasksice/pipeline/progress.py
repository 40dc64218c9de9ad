"""How a run tells of its work. The library logs; the command line draws bars."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from dasksice.store.redaction import redact

logger = logging.getLogger("dasksice")

_SECONDS_BETWEEN_LINES = 30


class Progress:
    """Plain log lines: one when a stage first starts, and one now and then while it lasts."""

    @cached_property
    def _announced(self) -> set[str]:
        return set()

    def say(self, message: str) -> None:
        logger.info(redact(message))

    def warn(self, message: str) -> None:
        logger.warning(redact(message))

    @contextmanager
    def stage(self, name: str, total: int) -> Iterator[Callable[[], None]]:
        """Yield a function to call after each of the stage's `total` steps."""
        done, spoke = 0, time.monotonic()

        def advance() -> None:
            nonlocal done, spoke
            done += 1
            if time.monotonic() - spoke > _SECONDS_BETWEEN_LINES:
                spoke = time.monotonic()
                self.say(f"{name}: {done:,} of {total:,} done")

        if name not in self._announced:
            self._announced.add(name)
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
