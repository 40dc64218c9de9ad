"""A change to a sequence store, which takes effect whole or not at all."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from dasksice.errors import InputError, RunError
from dasksice.store import files
from dasksice.store.fingerprints import is_sound
from dasksice.store.parts import write_part
from dasksice.store.sequences import SequenceStore, read_header

_FOLDERS = ("parts", "indexes")

# Nothing tells a killed writer's parts from a running one's, except their age.
_ABANDONED_SECONDS = 7 * 24 * 3600


class ChangedMeanwhile(RunError):
    """Another process committed to the store first."""


@dataclass(frozen=True)
class Draft:
    """What tasks need to add parts. Each name starts with `stamp`: a time and a random number."""

    url: str
    stamp: str
    base_index: str | None

    def write(self, sequences: Sequence[np.ndarray]) -> np.ndarray:
        """Store sequences of one dtype, and return their entries."""
        return write_part(self.url, self.stamp + secrets.token_hex(6), sequences)

    def commit(self, store: SequenceStore) -> SequenceStore:
        """Make `store` what readers see, and remove what it replaces."""
        store, header = store.write_index(self.stamp)
        with files.locked(f"{self.url}/zarr.json.lock"):
            replaced = read_header(self.url)
            if _index_of(replaced) == self.base_index:
                files.write_group(self.url, header)
                # Where there are no locks, a rival's header may have replaced ours by now.
                if self._sweep(_listed(replaced)) >= set(header["parts"]):
                    return store
        raise ChangedMeanwhile(f"another process changed {self.url} meanwhile; try again")

    def _sweep(self, replaced: set[str]) -> set[str]:
        """Remove what is no longer needed, and return the names that the header lists."""
        header = read_header(self.url)
        listed = _listed(header)
        # A damaged header may have lost the name of a part that is in use.
        cutoff = 0 if header and not is_sound(header) else int(time.time()) - _ABANDONED_SECONDS
        abandoned = f"{cutoff:010x}"
        for folder in _FOLDERS:
            for name in set(files.children(f"{self.url}/{folder}")) - listed:
                if name in replaced or name.startswith(self.stamp) or name < abandoned:
                    files.remove(f"{self.url}/{folder}/{name}")
        return listed


@contextmanager
def drafting(location: files.Location, may_exist: bool) -> Iterator[Draft]:
    """Begin a change. If it fails, whatever it wrote is removed."""
    url = files.absolute(location)
    header = read_header(url)
    if header and not may_exist:
        raise InputError(
            f"{url} already holds a store; give --append or --overwrite "
            "(in Python, append=True or overwrite=True)"
        )
    if not header and not _is_free(url):
        raise InputError(f"{url} exists and is not a sequence store; choose another place")
    stamp = f"{int(time.time()):010x}{secrets.token_hex(5)}"
    draft = Draft(url, stamp, _index_of(header))
    try:
        yield draft
    except BaseException:
        draft._sweep(set())
        raise


def _is_free(url: str) -> bool:
    """Whether there is nothing at `url` but what an unfinished first write leaves."""
    names = [name for name in files.children(url) if not name.startswith("zarr.json")]
    made_here = (
        len(name) in (20, 32) and set(name) <= set("0123456789abcdef")
        for folder in names
        for name in files.children(f"{url}/{folder}")
    )
    foreign = files.exists(f"{url}/zarr.json") and not read_header(url)
    return set(names) <= set(_FOLDERS) and all(made_here) and not foreign


def _index_of(header: dict[str, Any] | None) -> str | None:
    return None if header is None else str(header.get("index"))


def _listed(header: dict[str, Any] | None) -> set[str]:
    return {header["index"], *header["parts"]} if header and is_sound(header) else set()
