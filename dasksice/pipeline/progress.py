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
