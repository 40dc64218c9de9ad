"""A scheduler that someone else started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from distributed import Client
from distributed.utils import json_load_robust

from dasksice.errors import InputError, RunError
from dasksice.pipeline.cluster.tls import given_keys
from dasksice.pipeline.cluster.watch import await_first_worker
from dasksice.pipeline.progress import Progress
from dasksice.settings.cluster import ADDRESS_VARIABLE, Cluster
from dasksice.store.redaction import redact

_KEYS = "tls_ca, tls_cert and tls_key"


@contextmanager
def open_client(cluster: Cluster, progress: Progress) -> Iterator[Client]:
    address, keys = _address(cluster), given_keys(cluster)
    if keys and "://" not in address:
        address = f"tls://{address}"
    is_tls = address.startswith("tls://")
    progress.say(redact(f"connecting to {address}"))
    try:
        client = Client(
            address,
            security=keys and keys.security(),
            timeout=cluster.patience,
            set_as_default=False,
        )
    except (ValueError, TypeError, RuntimeError) as error:
        why = str(error)
        if keys and not is_tls:
            why = f"with {_KEYS}, it must begin with tls://"
        elif is_tls and not keys and isinstance(error, TypeError):  # Dask found none of its own.
            why = f"it needs {_KEYS}"
        raise InputError(redact(f"cluster: cannot use the address {address}: {why}")) from None
    except OSError as error:
        cause = error.__cause__ or error
        hint = "" if is_tls else f"; if it uses TLS, give a tls:// address, {_KEYS}"
        raise RunError(redact(f"cannot reach a scheduler at {address}: {cause}{hint}")) from None
    with client:
        with suppress(KeyError):
            progress.say(f"dashboard: {client.dashboard_link}")
        await_first_worker(client, cluster.patience, redact(f"start some with {address}"))
        yield client


def _address(cluster: Cluster) -> str:
    if cluster.scheduler_file:
        try:
            return json_load_robust(cluster.scheduler_file, timeout=cluster.patience)["address"]
        except (TimeoutError, KeyError):
            raise RunError(f"no scheduler wrote its address to {cluster.scheduler_file}") from None
    if address := cluster.address or os.environ.get(ADDRESS_VARIABLE):
        return address
    raise InputError(f"cluster: kind 'address' needs address, scheduler_file or {ADDRESS_VARIABLE}")
