"""From [cluster] settings to a client whose workers are fit for the job."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from dasksice.pipeline.cluster.forkserver import start_early
from dasksice.pipeline.cluster.resources import capacity

if TYPE_CHECKING:
    from distributed import Client

    from dasksice.pipeline.progress import Progress
    from dasksice.settings.cluster import Cluster


@contextmanager
def connect(cluster: "Cluster", progress: "Progress") -> Iterator["Client | None"]:
    """A client with at least one worker, or None for threads. What it starts, it also stops."""
    if cluster.kind == "threads":
        import dask

        with dask.config.set(num_workers=capacity(cluster, None).threads):
            yield None
        return
    if cluster.kind == "local":
        start_early()
        from dasksice.pipeline.cluster.local import open_client
    elif cluster.kind == "address":
        from dasksice.pipeline.cluster.address import open_client
    else:
        from dasksice.pipeline.cluster.batch import open_client
    from dasksice.pipeline.cluster.watch import watching

    with open_client(cluster, progress) as client, watching(client, cluster.patience):
        yield client


def prepare(client: "Client", urls: Sequence[str]) -> ExitStack:
    """Check that the workers have this dasksice and see `urls`, and give each one BLAS thread.

    Workers that join later get the same treatment. It lasts until the returned context exits or
    the client closes, and then the cluster is as it was.
    """
    from dasksice.pipeline.cluster.admission import admit

    return admit(client, urls)
