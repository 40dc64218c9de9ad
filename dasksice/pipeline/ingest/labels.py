"""What changes a store's table and no value: labels from names and tables, and row filters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from dasksice.errors import InputError, some
from dasksice.pipeline.cohort import WINDOW_COLUMNS, encode
from dasksice.pipeline.ingest.columns import (
    as_text,
    column_of,
    find_keys,
    spelt_as,
    stacked,
    texts,
    typed,
)
from dasksice.pipeline.ingest.sources import expand, local_copies
from dasksice.pipeline.progress import Progress
from dasksice.pipeline.protocols import match_values
from dasksice.settings.data import Bounds, Data, Intervals, Join, Reading, Windows, name_expression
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


def labelled(
    store: SequenceStore, data: Data, progress: Progress, spent: Sequence[str] = ()
) -> SequenceStore:
    """The store as `data` sees it. `spent` entries of the exclusion list named unread files."""
    store = _without_excluded(store, data, progress, spent)
    table = store.table
    joined: dict[str, pd.Series] = {}
    for join in data.join:
        for name, column in _joined(table, join, progress).items():
            joined[name] = _over(column, joined[name]) if name in joined else column
        table = table.assign(**joined)
    table = spelt_as(table, data.named_columns)
    if data.intervals:
        if not store.origin.get("windows"):
            raise InputError("data.intervals labels windows; add [data.windows]")
        windows = Windows.parse(store.origin["windows"])
        labels = _interval_labels(table, data.intervals, windows, progress)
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


def names_of(table: pd.DataFrame) -> list[str]:
    """What other tables call each row: a window goes by its recording."""
    return texts(table["recording" if set(WINDOW_COLUMNS) <= set(table) else "id"]).tolist()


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


def _read_tables(location: str, heading: str | None) -> pd.DataFrame:
    from dasksice.readers.table.labels import read_labels

    with local_copies([location]) as (pattern,):
        tables = [read_labels(Path(path), heading) for path in expand(pattern)]
    return stacked([pd.DataFrame(table, dtype=object) for table in tables])


def _joined(table: pd.DataFrame, join: Join, progress: Progress) -> dict[str, pd.Series]:
    """The columns that a joined table has for these rows."""
    other = _read_tables(join.file, join.on)
    key = column_of(other, join.on, join.file) if join.on else other.iloc[:, 0]
    names = (
        texts(column_of(table, join.to, "data.join.to")).tolist() if join.to else names_of(table)
    )

    def find(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        codes, keys = pd.factorize(texts(column))
        return codes, find_keys(names, keys.tolist(), within=not join.to)

    codes, found = find(key)
    if (found < 0).all():
        matches = {name: find(cells)[1] for name, cells in other.items()}
        fitting = [name for name, at in matches.items() if (at >= 0).mean() > 0.5]
        fitting.sort(key=lambda name: -len(set(matches[name])))
        if join.on or len(fitting) != 1:
            hint = f"did you mean on = {fitting[0]!r}?" if fitting else "set `on` and `to`"
            raise InputError(
                f"{join.file}: no {key.name} ({some(key, 3)}) matches a sequence "
                f"({some(dict.fromkeys(names), 3)}); {hint}"
            )
        key = other[fitting[0]]
        codes, found = find(key)
        progress.say(f"Joining {join.file} on its column {key.name!r}")
    if join.columns:
        other = pd.DataFrame({name: column_of(other, name, join.file) for name in join.columns})
    other = other.set_axis(codes)
    other = other[other.index.isin(found)]
    other = other[~other.assign(**{"\0key": other.index}).duplicated().to_numpy()]
    if other.index.has_duplicates:
        twice = key[codes == other.index[other.index.duplicated()][0]].iloc[0]
        raise InputError(f"{join.file}: {key.name} {twice!r} has several rows, and they differ")
    if (found < 0).any():
        lacking = dict.fromkeys(np.array(names, object)[found < 0])
        progress.warn(f"{join.file} has no row for {some(lacking)}")
    other = spelt_as(other, list(table)).reindex(found).set_axis(table.index)
    own_columns = WINDOW_COLUMNS if set(WINDOW_COLUMNS) <= set(table) else ()
    other = other.drop(columns=["id", join.to or "id", *own_columns], errors="ignore")
    return {name: _without_codes(other[name], join.missing) for name in other}


def _over(later: pd.Series, earlier: pd.Series) -> pd.Series:
    """A later table leaves an earlier one's value wherever it has none itself."""
    cells = texts(later)
    return typed(pd.Series(np.where(cells == "", texts(earlier), cells), later.index))


def _without_codes(column: pd.Series, codes: Sequence[float | str]) -> pd.Series:
    if codes:
        coded = column.isin([as_text(code) for code in codes])
        column = column.mask(coded | pd.to_numeric(column, errors="coerce").isin(codes))
    return typed(column)


def _interval_labels(
    table: pd.DataFrame, intervals: Intervals, windows: Windows, progress: Progress
) -> pd.Series:
    """The label that covers at least `purity` of each window's time, if exactly one does."""
    from dasksice.readers.table.clock import seconds_of

    spans = _read_tables(intervals.file, intervals.start)
    starts, ends = (
        seconds_of(texts(column_of(spans, name, intervals.file)), name, intervals.file)
        for name in (intervals.start, intervals.end)
    )
    if (wrong := ~(starts <= ends)).any():
        row = some(spans[wrong].iloc[0], 10)
        raise InputError(f"{intervals.file}: the row {row} needs a start, and an end after it")
    classes = texts(column_of(spans, intervals.label, intervals.file))
    recordings = pd.Series(names_of(table)).groupby(names_of(table), sort=False).indices
    if len(recordings) == 1 and intervals.recording not in spelt_as(spans, [intervals.recording]):
        spans[intervals.recording] = next(iter(recordings))
    owners, keys = pd.factorize(texts(column_of(spans, intervals.recording, intervals.file)))
    found = dict(zip(recordings, find_keys([*recordings], keys.tolist(), True), strict=True))
    if lacking := [name for name, owner in found.items() if owner < 0]:
        progress.warn(f"{intervals.file} has no interval for {some(lacking)}")
    labels = np.full(len(table), "", object)
    bounds = table[["start", "end"]].to_numpy(float)
    for name, rows in recordings.items():
        own = np.flatnonzero((owners == found[name]) & (classes != ""))
        if not len(own):
            continue
        options = {text: own[classes[own] == text] for text in dict.fromkeys(classes[own])}
        shares = {text: _share(bounds[rows], starts[at], ends[at]) for text, at in options.items()}
        if windows.background:
            rest = 1 - _share(bounds[rows], starts[own], ends[own])
            shares[windows.background] = shares.get(windows.background, 0) + rest
        enough = np.array([*shares.values()]) >= windows.purity - 1e-6
        winners = np.array([*shares], object)[enough.argmax(axis=0)]
        labels[rows] = np.where(enough.sum(axis=0) == 1, winners, "")
    if not set(labels) - {"", windows.background}:
        raise InputError(
            f"{intervals.file} labels no window. It covers {some(keys, 3)} "
            f"from {starts.min():.10g} to {ends.max():.10g}; the windows are of "
            f"{some(recordings, 3)}, from {bounds.min():.10g} to {bounds.max():.10g}"
        )
    return typed(pd.Series(labels, table.index))


def _share(windows: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """How much of each (start, end) window lies in at least one of the intervals."""
    order = starts.argsort()
    reach = np.maximum.accumulate(ends[order])
    starts = np.maximum(starts[order], np.r_[-np.inf, reach[:-1]])
    covered = np.cumsum(reach - starts)
    corners = np.column_stack([starts, reach]).ravel()
    totals = np.column_stack([covered - (reach - starts), covered]).ravel()
    return np.diff(np.interp(windows, corners, totals))[:, 0] / np.diff(windows)[:, 0]
