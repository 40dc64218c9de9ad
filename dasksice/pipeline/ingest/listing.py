"""The files that a [data] table leaves to be read, and how they are shared out among tasks."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path

import numpy as np

from dasksice.errors import InputError
from dasksice.pipeline.ingest.exclusions import excluded, exclusion_list
from dasksice.pipeline.ingest.sources import Sources, find_sources, is_remote, local_copies
from dasksice.settings.data import Data

_TASK_BYTES = 2**25
_FEWEST_TASKS = 8
_SMALL_BYTES = 2**29
_FILES_MEASURED = 1000
# What opening a file and starting a task cost, as bytes that could be parsed in that time.
_FILE_COST, _TASK_COST = 2**14, 2**21


@dataclass(frozen=True)
class Listing:
    """The files to read, and the entries of the exclusion list that ruled others out."""

    sources: Sources
    spent: list[str]
    left_out: int


@contextmanager
def listing_of(data: Data) -> Iterator[Listing]:
    """The files of `source`, on local disk, less those that the exclusion list names."""
    tables = [table.file for table in (*data.join, data.intervals) if table]
    tables += [data.exclude] if isinstance(data.exclude, str) else []
    with local_copies([*data.source, *tables]) as paths:
        roots, others = paths[: len(data.source)], paths[len(data.source) :]
        found = find_sources(roots, data.reader(), data.files, others)
        names = [data.prefix + name for name in found.values()]
        covered, spent = excluded(names, exclusion_list(data))
        if covered.all():
            raise InputError("data.exclude leaves no file to read")
        kept = dict(compress(found.items(), ~covered))
        yield Listing(kept, sorted(spent), int(covered.sum()))


def is_small(data: Data) -> bool:
    """Whether one process would have read the `source` by the time that workers had started."""
    if any(map(is_remote, data.source)):
        return True
    with listing_of(data) as listing:
        sources = listing.sources
    return len(sources) == 1 or _costs(sources).sum() < _SMALL_BYTES


def shared_out(sources: Sources) -> list[Sources]:
    """Runs of files that are each a task's worth."""
    costs = _costs(sources)
    share = np.clip(costs.sum() // _FEWEST_TASKS + 1, _TASK_COST, _TASK_BYTES)
    edges = np.flatnonzero(np.diff((np.cumsum(costs) - costs) // share)) + 1
    items = iter(sources.items())
    return [dict(islice(items, count)) for count in np.diff([0, *edges, len(sources)])]


def _costs(sources: Sources) -> np.ndarray:
    """The work in each file, as bytes. Among very many, a file stands for its neighbours."""
    stride = len(sources) // _FILES_MEASURED + 1
    sizes = [_size(path) for path in list(sources)[::stride]]
    return _FILE_COST + np.repeat(sizes, stride)[: len(sources)]


def _size(path: str) -> int:
    try:
        return Path(path).stat().st_size
    except OSError:
        return 0
