"""Dask's performance report, saved beside a run's results."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger("dasksice")


@contextmanager
def performance_report(client: "Client | None", url: str) -> Iterator[None]:
    """Record the tasks run inside this block. A report that fails is only a warning."""
    if client is None:
        yield
        return
    from dasksice.store.files import write_bytes

    start, samples = time.time(), 0
    with _only_warning():
        samples = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.monitor.count)
        client.get_task_stream(start=0, stop=0)  # The first request starts the recording.
    yield
    with _only_warning():
        page = client.sync(client.scheduler.performance_report, start=start, last_count=samples)
        write_bytes(url, page.encode())


@contextmanager
def _only_warning() -> Iterator[None]:
    from dasksice.store.redaction import redact

    try:
        yield
    except Exception as error:
        logger.warning(redact(f"no performance report: {error!r}"))
