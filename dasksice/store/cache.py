"""The cache of finished work: <stage>/<family>/<block>, every name a fingerprint of the inputs."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from dasksice.errors import InputError
from dasksice.store import files
from dasksice.store.blocks import Block
from dasksice.store.fingerprints import fingerprint, is_sound, sealed
from dasksice.version import __version__

STAGES = ("ingest", "learn", "extract", "gather", "kernel", "weights", "svm", "model", "scores")

# The standard mark that keeps backup programs out, and that `prune` insists on.
_TAG = b"Signature: 8a477f597d28d172789f06886806bc55\n# The cache of dasksice.\n"
# Saving after every step of a small job would take longer than the steps.
_JOURNAL_SECONDS = 0.2


@dataclass(frozen=True)
class Family:
    """A folder of blocks that were all made in the same way."""

    url: str

    @property
    def key(self) -> str:
        return self.url.rsplit("/", 1)[-1]

    def block(self, *inputs: Any) -> Block:
        """Where the result for these inputs is, or will be."""
        return Block(f"{self.url}/{fingerprint(*inputs)}")


class Entry(NamedTuple):
    """One family, as `dasksice cache` lists it. `used` is in seconds since the epoch."""

    stage: str
    key: str
    about: str
    bytes: int
    used: float


@dataclass(frozen=True)
class Cache:
    url: str
    _stamped: set[str] = field(default_factory=set, compare=False)

    def create(self) -> None:
        if not files.exists(f"{self.url}/CACHEDIR.TAG"):
            foreign = [name for name in files.children(self.url) if not _is_ours(name)]
            if foreign:
                raise InputError(
                    f"cache.path: {self.url} holds other files, such as {foreign[0]!r}; "
                    "give the cache a folder of its own"
                )
            files.write_bytes(f"{self.url}/CACHEDIR.TAG", _TAG)

    def family(self, stage: str, about: str, *recipe: Any) -> Family:
        """The folder for what `stage` makes by this `recipe`, stamped as used today."""
        url = f"{self.url}/{stage}/{fingerprint(__version__, *recipe)}"
        if url not in self._stamped:
            files.write_json(f"{url}/about.json", {"about": about, "used": time.time()})
            self._stamped.add(url)
        return Family(url)

    def holds(self, url: str) -> bool:
        return url.startswith(f"{self.url}/")

    def entries(self) -> Iterator[Entry]:
        if not files.exists(f"{self.url}/CACHEDIR.TAG"):
            raise InputError(f"{self.url} is not a dasksice cache")
        for stage in STAGES:
            for key in files.children(f"{self.url}/{stage}"):
                url = f"{self.url}/{stage}/{key}"
                details = files.details(url).values()
                note: Any = {"about": "", "used": max(map(_modified, details), default=0)}
                with suppress(FileNotFoundError, NotADirectoryError, ValueError):
                    note = files.read_json(f"{url}/about.json")
                size = sum(facts["size"] for facts in details)
                yield Entry(stage, key, str(note["about"]), size, note["used"])

    def remove(self, entry: Entry) -> None:
        files.remove(f"{self.url}/{entry.stage}/{entry.key}")


class Journal:
    """Small results in JSON, kept as they come, so that a rerun replays them and then goes on."""

    def __init__(self, family: Family) -> None:
        self._url = f"{family.url}/journal.json"
        self._entries: dict[str, Any] = {}
        self._due = time.monotonic() + _JOURNAL_SECONDS
        with suppress(AttributeError, FileNotFoundError, ValueError):
            if is_sound(saved := files.read_json(self._url)):
                self._entries = saved["entries"]

    def __call__(self, inputs: Any, compute: Callable[[], Any]) -> Any:
        key = fingerprint(inputs)
        if key not in self._entries:
            self._entries[key] = compute()
            if time.monotonic() > self._due:
                self._save()
        return self._entries[key]

    def __enter__(self) -> None:
        """Whatever is still unsaved is saved on the way out."""

    def __exit__(self, *_: object) -> None:
        self._save()

    def _save(self) -> None:
        files.write_json(self._url, sealed({"entries": self._entries}), indent=None)
        self._due = time.monotonic() + _JOURNAL_SECONDS


def _is_ours(name: str) -> bool:
    return name in STAGES or name.startswith(("CACHEDIR.TAG", "."))


def _modified(facts: dict[str, Any]) -> float:
    stamp = facts.get("mtime") or facts.get("LastModified") or 0
    return stamp.timestamp() if isinstance(stamp, datetime) else float(stamp)
