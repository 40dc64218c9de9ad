import os
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever of our modules are loaded, so its examples would
# depend on which tests ran earlier in the process. No public setting turns that off.
providers.is_local_module_file = lambda path: False


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, one subfolder each."""
    if not os.environ.get("DASKSICE_DATA"):
        pytest.skip("set DASKSICE_DATA to the folder of public data sets")
    return Path(os.environ["DASKSICE_DATA"])


@pytest.fixture(scope="module")
def client():
    """Two real worker processes on loopback.

    Their scheduler runs in this process, so it must not linger into tests that trace memory.
    """
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected
