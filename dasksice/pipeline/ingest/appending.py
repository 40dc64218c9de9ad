"""New rows after those that a store has already."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from dasksice.errors import InputError, some
from dasksice.pipeline.ingest.batches import Tally, total
from dasksice.pipeline.ingest.columns import stacked, typed
from dasksice.pipeline.progress import Progress
from dasksice.store.sequences import SequenceStore


def unseen_in(
    old: SequenceStore, new: SequenceStore, tallies: Mapping[str, Tally], progress: Progress
) -> SequenceStore:
    """The new rows and counts, less those that the old store has already."""
    at = pd.Index(old.table["id"]).get_indexer(new.table["id"])
    again = at >= 0
    if (changed := again & (old.checksums[at] != new.checksums)).any():
        raise InputError(
            f"{old.url} already has other sequences with the ids {some(new.table['id'][changed])}; "
            "give the new ones other ids, or a `prefix`"
        )
    if not again.any():
        return new
    progress.warn(f"{again.sum():,} sequences are in the store already, and stay as they were")
    key = "recording" if old.origin.get("windows") else "id"
    names = new.table[key][~new.table[key].isin(old.table[key])].unique()
    # What is left out has no id to tell it by. It was left out of the same files last time, too.
    left_out = Counter(new.counts) - total(tallies.values()) - Counter(old.counts)
    counts = dict(total(tallies[name] for name in names) + left_out)
    return replace(new, entries=new.entries[~again], table=new.table[~again], counts=counts)


def appended(old: SequenceStore, new: SequenceStore) -> SequenceStore:
    """The old rows and then the new ones."""
    if not len(new):
        return old
    table = stacked([old.table.astype(object), new.table.astype(object)])
    numeric = {name for one in (old, new) for name in one.table.select_dtypes("number")}
    table = table.assign(**{name: typed(table[name]) for name in table if name in numeric})
    counts = dict(Counter(old.counts) + Counter(new.counts))
    origin = {**old.origin, "timed": bool(old.origin.get("timed") or new.origin.get("timed"))}
    entries = np.concatenate([old.entries, new.entries])
    return replace(old, entries=entries, table=table, counts=counts, origin=origin)
