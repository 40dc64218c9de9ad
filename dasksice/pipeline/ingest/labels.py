"""What changes a store's table and no value: labels from names and tables, and row filters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dasksice.errors import InputError, some
from dasksice.pipeline.cohort import encode
from dasksice.pipeline.ingest.columns import (
    find_keys,
    spelt_as,
    texts,
    typed,
)
from dasksice.pipeline.ingest.exclusions import excluded, exclusion_list
from dasksice.pipeline.ingest.intervals import interval_labels
from dasksice.pipeline.ingest.joins import joined
from dasksice.pipeline.progress import Progress
from dasksice.pipeline.protocols import match_values
from dasksice.settings.data import Bounds, Data, Reading, Windows, name_expression
from dasksice.settings.split import Value
from dasksice.store.sequences import SequenceStore


def path_columns(path: str, reading: Reading) -> dict[str, str]:
    """The columns that `folders` and `pattern` find in a path."""
    columns: dict[str, str] = {}
    if reading.folders:
        folders = path.split("/")[:-1]
        if len(folders) < len(reading.folders):
            raise InputError(f"lies in too few folders to give {some(reading.folders)}")
        columns |= dict(zip(reading.folders[::-1], folders[::-1], strict=False))
    if reading.pattern:
        # Only a pattern that speaks of folders may match in them.
        name = path if "/" in reading.pattern.replace("[^/", "") else path.rpartition("/")[2]
        if not (match := name_expression(reading.pattern).search(name)):
            raise InputError(f"the name does not fit the pattern {reading.pattern!r}")
        columns |= match.groupdict("")
    return {name: text for name, text in columns.items() if name not in ("", "*")}


def labelled(
    store: SequenceStore, data: Data, progress: Progress, spent: Sequence[str] = ()
) -> SequenceStore:
    """The store as `data` sees it. `spent` entries of the exclusion list named unread files."""
    store = _without_excluded(store, data, progress, spent)
    table = spelt_as(joined(store.table, data.join, progress), data.named_columns)
    if data.intervals:
        if not store.origin.get("windows"):
            raise InputError("data.intervals labels windows; add [data.windows]")
        windows = Windows.parse(store.origin["windows"])
        labels = interval_labels(table, data.intervals, windows, progress)
        table = table.assign(**{data.label: labels})
    store = replace(store, table=table)
    if data.relabel:
        encode(store, data.label, "data.relabel")
        store = replace(store, table=relabelled(table, data.label, data.relabel, strict=True))
    for name, wanted in data.where.items():
        store = _subset(store, _passes(store, name, wanted), f"rows left out by {name}")
    return store


def relabelled(
    table: pd.DataFrame, label: str, mapping: Mapping[str, Value], strict: bool
) -> pd.DataFrame:
    """The table with new labels. If `strict`, every old label in `mapping` must occur."""
    codes, distinct = pd.factorize(texts(table[label]))
    found = find_keys(distinct.tolist(), old := list(mapping), within=False)
    if strict and (unused := [name for at, name in enumerate(old) if at not in found]):
        raise InputError(f"data.relabel: no row has the label {unused[0]!r}, only {some(distinct)}")
    new = [own if at < 0 else mapping[old[at]] for own, at in zip(distinct, found, strict=True)]
    return table.assign(**{label: typed(pd.Series(np.array(new, object)[codes], table.index))})


def _subset(store: SequenceStore, keep: np.ndarray, why: str) -> SequenceStore:
    if keep.all():
        return store
    if not keep.any():
        raise InputError(f"no sequence remains: all {len(keep):,} are {why}")
    counts = {**store.counts, why: store.counts.get(why, 0) + int((~keep).sum())}
    table = store.table[keep].reset_index(drop=True)
    return replace(store, entries=store.entries[keep], table=table, counts=counts)


def _without_excluded(
    store: SequenceStore, data: Data, progress: Progress, spent: Sequence[str]
) -> SequenceStore:
    entries = [entry for entry in exclusion_list(data) if entry not in spent]
    if not entries:
        return store
    names = store.table["id"].tolist()
    covered, used = excluded(names, entries)
    unused = [entry for entry in entries if entry not in used]
    if not used and not spent:
        raise InputError(f"data.exclude: {some(unused, 3)} match no id, such as {names[0]!r}")
    if unused:
        progress.warn(f"data.exclude: no sequence matches {some(unused)}")
    return _subset(store, ~covered, "rows excluded")


def _passes(store: SequenceStore, name: str, wanted: Bounds | tuple[Value, ...]) -> np.ndarray:
    place = f"data.where.{name}"
    codes, values = encode(store, name, "data.where")
    if not isinstance(wanted, Bounds):
        return np.isin(codes, match_values(wanted, values, place))
    keep = ~np.isin(codes, match_values(wanted.without or (), values, place))
    if wanted.min is not None or wanted.max is not None:
        cells = store.table[name]
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float)
        if (words := np.isnan(numbers) & (codes >= 0) & keep).any():
            raise InputError(f"{place}: min and max need numbers, not {cells[words].iloc[0]!r}")
        keep &= numbers >= (-np.inf if wanted.min is None else wanted.min)
        keep &= numbers <= (np.inf if wanted.max is None else wanted.max)
    return keep
