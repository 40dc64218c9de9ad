"""Labels for windows, from a table of labelled spans of time."""

import numpy as np
import pandas as pd

from dasksice.errors import InputError, some
from dasksice.pipeline.ingest.columns import column_of, find_keys, names_of, spelt_as, texts, typed
from dasksice.pipeline.ingest.joins import read_tables
from dasksice.pipeline.progress import Progress
from dasksice.settings.data import Intervals, Windows


def interval_labels(
    table: pd.DataFrame, intervals: Intervals, windows: Windows, progress: Progress
) -> pd.Series:
    """The label that covers at least `purity` of each window's time, if exactly one does."""
    from dasksice.readers.table.clock import seconds_of

    spans = read_tables(intervals.file, intervals.start)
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
