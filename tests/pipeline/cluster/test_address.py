import socket

import pytest
from services import LOOPBACK

from dasksice.errors import InputError, RunError
from dasksice.pipeline.cluster import connect
from dasksice.pipeline.cluster.tls import temporary_keys
from dasksice.pipeline.engine import Engine
from dasksice.settings.cluster import Cluster


@pytest.mark.parametrize("way", ["address", "scheduler_file", "environment"])
def test_an_existing_scheduler_is_used_and_left_running(
    client, way, progress, tmp_path, monkeypatch
):
    address, file = client.scheduler.address, str(tmp_path / "scheduler.json")
    (tmp_path / "scheduler.json").write_text(f'{{"address": "{address}"}}')
    if way == "environment":
        monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", address)
    settings = {"address": {way: address}, "scheduler_file": {way: file}, "environment": {}}[way]
    with connect(Cluster(**settings), progress) as connected:
        assert connected.scheduler.address == address
        assert Engine(connected).map("absolute", abs, [-1]) == [1]
    assert len(client.nthreads()) == 2


@pytest.fixture
def deaf():
    """An address of our own at which nothing listens."""
    with socket.socket() as held:
        held.bind((LOOPBACK, 0))
        yield f"{LOOPBACK}:{held.getsockname()[1]}"


def keys(path):
    return {"address": "{}"} | dict.fromkeys(["tls_ca", "tls_cert", "tls_key"], path)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({}, InputError, "needs address, scheduler_file or DASK_SCHEDULER_ADDRESS"),
        ({"address": "pigeon://{}"}, InputError, "cannot use the address"),
        ({"address": "tcp://{}"}, RunError, "cannot reach a scheduler.*if it uses TLS"),
        ({"address": "tls://{}"}, InputError, "it needs tls_ca, tls_cert and tls_key"),
        ({"scheduler_file": "absent.json"}, RunError, "no scheduler wrote its address"),
        (keys("absent.pem"), InputError, "tls_ca: there is no file absent.pem"),
        (keys(__file__), InputError, "must be PEM files"),
    ],
)
def test_a_scheduler_that_cannot_be_used_is_named(settings, error, message, deaf, progress):
    settings = {key: value.format(deaf) for key, value in settings.items()}
    cluster = Cluster(kind="address", wait=0.3, **settings)
    with pytest.raises(error, match=message), connect(cluster, progress):
        pass


def test_keys_are_refused_for_an_address_without_tls(deaf, progress, tmp_path):
    pytest.importorskip("cryptography")
    with temporary_keys(tmp_path) as (ca, cert, key):
        cluster = Cluster(address=f"tcp://{deaf}", tls_ca=ca, tls_cert=cert, tls_key=key, wait=0.3)
        with pytest.raises(InputError, match="must begin with tls://"), connect(cluster, progress):
            pass
