"""SIGTERM, which batch systems and Kubernetes send before they kill."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

TERMINATED = 128 + signal.SIGTERM


@contextmanager
def stop_on_sigterm() -> Iterator[None]:
    """Turn SIGTERM into an exit with status 143 that closes the cluster on its way out."""
    signalled = False

    def stop(*_: object) -> None:
        nonlocal signalled
        signalled = True
        # A repeated signal must not cut short the clean-up that the first one began.
        if not isinstance(sys.exception(), SystemExit):
            raise SystemExit(TERMINATED)

    previous = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
        if signalled:
            raise SystemExit(TERMINATED)
