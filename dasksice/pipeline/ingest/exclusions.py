"""The list of ids to leave out, which applies to files before they are read and to rows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dasksice.pipeline.ingest.columns import find_keys
from dasksice.pipeline.ingest.sources import local_copies
from dasksice.settings.data import Data


def excluded(names: Sequence[str], entries: Sequence[str]) -> tuple[np.ndarray, set[str]]:
    """Which names an exclusion list covers, and the entries that cover one."""
    covered, unused = np.zeros(len(names), bool), list(entries)
    # A name finds only its longest entry, so ask again for any that it hid.
    while unused and (hit := (found := find_keys(names, unused, within=True)) >= 0).any():
        covered |= hit
        unused = np.delete(np.array(unused, object), found[hit]).tolist()
    return covered, set(entries) - set(unused)


def exclusion_list(data: Data) -> list[str]:
    if not isinstance(data.exclude, str):
        return list(dict.fromkeys(map(str, data.exclude)))
    from dasksice.readers.text import content_lines, read_text

    with local_copies([data.exclude]) as (path,):
        lines = content_lines(read_text(Path(path)))
    return list(dict.fromkeys(line.strip('",; ') for _, line in lines))
