"""The scheduler that runs inside the driver, and its dashboard."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from distributed import Client, Scheduler, SpecCluster
from tornado.httputil import HTTPServerRequest

from dasksice.pipeline.progress import Progress
from dasksice.settings.cluster import Cluster

LOOPBACK = "127.0.0.1"


def dashboard_options(cluster: Cluster) -> dict[str, Any]:
    """The dashboard has no password, so it stays on loopback even when the workers do not."""
    port = 8787 if cluster.dashboard_port is None else cluster.dashboard_port
    return {"dashboard": False, "dashboard_address": f"{LOOPBACK}:{port}"}


@contextmanager
def any_free_port() -> Iterator[None]:
    """Dask moves the dashboard off a busy port, and we give the link, so its warning is noise."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Port \d+ is already in use")
        yield


@contextmanager
def client_of(started: SpecCluster, progress: Progress) -> Iterator[Client]:
    scheduler = started.scheduler
    scheduler.http_application.add_application(_DashboardOnDemand(scheduler))
    progress.say(f"dashboard: http://{LOOPBACK}:{scheduler.http_server.port}/status")
    with Client(started, set_as_default=False) as client:
        yield client


@contextmanager
def quietly() -> Iterator[None]:
    """Dask logs the loss of each worker as an error, even when we are the ones stopping them."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(before)


class _DashboardOnDemand:
    """Loads the dashboard at its first visit, since most small jobs end without one."""

    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler

    def find_handler(self, request: HTTPServerRequest, **options: Any) -> Any:
        from distributed.dashboard.scheduler import connect

        routes = self.scheduler.http_application
        routes.applications.remove(self)
        connect(routes, self.scheduler.http_server, self.scheduler)
        return routes.find_handler(request, **options)
