"""Mutual TLS between the driver, the scheduler and the workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from distributed import Security

from dasksice.errors import InputError
from dasksice.settings.cluster import Cluster


class Keys(NamedTuple):
    """The paths of an authority's certificate, and of the certificate and key that all use."""

    ca: str
    cert: str
    key: str

    def security(self) -> Security:
        pairs = {
            f"tls_{role}_{part}": getattr(self, part)
            for role in ("client", "scheduler", "worker")
            for part in ("cert", "key")
        }
        return Security(require_encryption=True, tls_ca_file=self.ca, **pairs)


def given_keys(cluster: Cluster) -> Keys | None:
    if not (cluster.tls_ca and cluster.tls_cert and cluster.tls_key):
        return None
    keys = Keys(cluster.tls_ca, cluster.tls_cert, cluster.tls_key)
    for part, path in keys._asdict().items():
        if not Path(path).is_file():
            raise InputError(f"cluster.tls_{part}: there is no file {path}")
    try:
        keys.security().get_connection_args("client")
    except OSError as error:
        raise InputError(
            f"cluster: tls_ca, tls_cert and tls_key must be PEM files, the key matching the "
            f"certificate: {error}"
        ) from None
    return keys


@contextmanager
def temporary_keys(folder: Path) -> Iterator[Keys]:
    """A new key that only this user can read, kept in a shared folder for as long as the run."""
    made = Security.temporary()
    with TemporaryDirectory(prefix="keys-", dir=folder) as private:
        cert, key = Path(private, "cert.pem"), Path(private, "key.pem")
        for path, content in ((cert, made.tls_worker_cert), (key, made.tls_worker_key)):
            path.touch(mode=0o600)
            path.write_text(str(content))
        yield Keys(str(cert), str(cert), str(key))
