import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.linalg  # noqa: F401
from distributed import Client, LocalCluster
from services import LOOPBACK, until
from threadpoolctl import threadpool_info, threadpool_limits

from dasksice.errors import InputError, RunError
from dasksice.pipeline.cluster import connect, prepare
from dasksice.settings.cluster import Cluster


@pytest.fixture
def spare(progress):
    """A cluster whose worker a test may spoil."""
    with connect(Cluster(workers=1, dashboard_port=0), progress) as client:
        yield client


def blas_threads(pools):
    return {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"}


def test_another_version_is_reported(spare):
    spare.run(lambda: setattr(sys.modules["dasksice.version"], "__version__", "0.0.1"))
    with pytest.raises(RunError, match=r"worker tcp://127\.0\.0\.1:\d+: has dasksice 0\.0\.1"):
        prepare(spare, [])


def test_a_missing_dasksice_is_reported(spare):
    spare.run(lambda: sys.modules.update({"dasksice.version": None}))
    with pytest.raises(RunError, match="has no dasksice"):
        prepare(spare, [])


def test_a_store_that_a_worker_cannot_see_is_reported(spare, tmp_path, monkeypatch):
    (tmp_path / "walks.zarr").mkdir()
    monkeypatch.chdir(tmp_path)  # The worker stays behind, so only the driver sees this path.
    prepare(spare, [str(tmp_path), str(tmp_path / "not-made-yet")]).close()
    with pytest.raises(InputError, match=r"worker tcp://\S+: cannot see walks\.zarr"):
        prepare(spare, [str(tmp_path), "walks.zarr"])


@pytest.fixture
def in_process():
    options = {"protocol": "tcp", "host": LOOPBACK, "dashboard_address": f"{LOOPBACK}:0"}
    # threadpoolctl lets only one live thread set limits, and that must be the workers'.
    with ThreadPoolExecutor(1) as passing:
        limits = passing.submit(threadpool_limits, 2).result()
    with (
        LocalCluster(processes=False, n_workers=0, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
    with ThreadPoolExecutor(1) as passing:
        passing.submit(limits.restore_original_limits).result()


def test_later_workers_are_capped_until_the_last_job_ends(in_process):
    scheduler = in_process.cluster.scheduler
    usual = scheduler.allowed_failures, set(scheduler.plugins), set(scheduler.worker_plugins)
    first, second = prepare(in_process, []), prepare(in_process, [])
    assert blas_threads(threadpool_info()) == {2}
    in_process.cluster.scale(2)
    in_process.wait_for_workers(2)
    until(lambda: blas_threads(threadpool_info()) == {1})
    first.close()
    assert blas_threads(threadpool_info()) == {1}
    assert scheduler.allowed_failures > usual[0]
    second.close()
    assert blas_threads(threadpool_info()) == {2}
    assert (
        scheduler.allowed_failures,
        set(scheduler.plugins),
        set(scheduler.worker_plugins),
    ) == usual


def test_a_driver_that_vanishes_leaves_nothing_behind(in_process):
    in_process.cluster.scale(1)
    in_process.wait_for_workers(1)
    with Client(in_process.scheduler.address, set_as_default=False) as visitor:
        prepare(visitor, [os.curdir])
        assert blas_threads(threadpool_info()) == {1}
    until(lambda: blas_threads(threadpool_info()) == {2})
