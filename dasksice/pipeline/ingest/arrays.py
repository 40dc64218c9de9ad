"""Sequences that are already in memory."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from dasksice.errors import InputError, some
from dasksice.features.schema import Schema
from dasksice.features.skeletons import Skeleton, resolve_skeleton
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.ingest.appending import appended, unseen_in
from dasksice.pipeline.ingest.assembly import assemble, tell_counts
from dasksice.pipeline.ingest.batches import BatchWriter
from dasksice.pipeline.ingest.building import writing
from dasksice.pipeline.ingest.channels import Kind, alignment
from dasksice.pipeline.ingest.columns import texts
from dasksice.pipeline.ingest.treatment import Treatment
from dasksice.pipeline.progress import Progress
from dasksice.readers.base import Record
from dasksice.readers.table.roles import assign_roles
from dasksice.store.files import Location
from dasksice.store.sequences import SequenceStore


def write_store(
    location: Location,
    sequences: Iterable[Any],
    table: pd.DataFrame | Mapping[str, Any] | None = None,
    *,
    skeleton: Skeleton | Mapping[str, Any] | str | None = None,
    channels: Sequence[str] | None = None,
    kind: Kind = "series",
    missing: Sequence[float] = (),
    append: bool = False,
    overwrite: bool = False,
) -> SequenceStore:
    """Clean sequences and write them to a store, holding only a few megabytes at a time.

    `sequences` yields (frames, channels) or (frames, joints, 2 or 3) arrays, or DataFrames, whose
    columns are matched by name; with `kind="image"`, (height, width, channels) arrays. `table`
    has a row for each, in order; without an "id" column, rows are numbered. `missing` lists
    codes for a missing value. A write that fails leaves an existing store as it was.
    """
    columns, engine = _as_table(table), Engine()
    names = None if channels is None else tuple(map(str, channels))
    with writing(location, append, overwrite) as (draft, old):
        layout = resolve_skeleton(skeleton) or (old.schema.skeleton if old else None)
        kind = old.schema.kind if old else kind
        if old and old.origin.get("windows"):
            raise InputError(f"{old.url} holds windows; append recordings to it with `ingest`")
        writer = BatchWriter(draft, Treatment(kind, layout, codes=tuple(missing)))
        idle: set[str] = set()
        ends: set[tuple[int, int] | None] = set()
        for number, sequence in enumerate(_each(sequences)):
            if not number and not names:
                idle = _idle_columns(sequence) - set(old.schema.channels if old else ())
            row = {"id": number + len(old or ())}
            record = _record(_without(sequence, idle), number, names)
            writer.add(record, f"sequence {number}", row)
            ends.add(_end_axes(record, kind))
        if idle:
            engine.progress.warn(
                f"These columns are not taken for channels: {some(sorted(idle))}; "
                "rename any that is a measurement"
            )
        expected = (old.schema, "the store") if old else None
        try:
            read = assemble(draft, [writer.finish()], engine, expected=expected)
        except InputError as error:
            known = old.schema.channels if old else layout.channels if layout else ()
            raise InputError(f"{error}{_transposition_hint(ends, len(known))}") from None
        store: SequenceStore = replace(read, table=_with_ids(columns, read.table["id"]))
        if old:
            tallies = dict(zip(store.table["id"], read.tallies.values(), strict=True))
            store = unseen_in(old, store, tallies, engine.progress)
        tell_counts(store.counts, engine.progress)
        return draft.commit(appended(old, store) if old else store)


def conform(sequences: Iterable[Any], schema: Schema) -> list[np.ndarray]:
    """The sequences as a store with that schema would hold them, or an `InputError`."""
    treatment = Treatment(schema.kind, schema.skeleton)
    counts: Counter[str] = Counter()
    conformed = []
    for number, sequence in enumerate(_each(sequences)):
        idle = _idle_columns(sequence) - set(schema.channels)
        record = _record(_without(sequence, idle), number, None)
        try:
            treated = treatment.apply(_in_order(record, schema), counts)
            assert treated is not None
            alignment(treated.schema, schema)
        except InputError as error:
            hint = _transposition_hint({_end_axes(record, schema.kind)}, len(schema.channels))
            raise InputError(f"sequence {number} does not fit the model: {error}{hint}") from None
        conformed.append(treated.values)
    tell_counts(+counts, Progress())
    return conformed


def _end_axes(record: Record, kind: Kind) -> tuple[int, int] | None:
    """The lengths of the first and last axes, where either could be that of the channels."""
    shape = record.values.shape
    is_plain = record.channels is None and len(shape) == (3 if kind == "image" else 2)
    return (shape[0], shape[-1]) if is_plain else None


def _transposition_hint(ends: set[tuple[int, int] | None], channels: int) -> str:
    """Advice if only the first axis could hold the `channels`, which are 0 where unknown."""
    if not ends or None in ends:
        return ""
    firsts, lasts = map(set, zip(*filter(None, ends), strict=True))

    def could_be_channels(lengths: set[int]) -> bool:
        return lengths == {channels} if channels else len(lengths) == 1

    if could_be_channels(lasts) or not could_be_channels(firsts):
        return ""
    return (
        "\nThe channels may be on the wrong axis. They go last, unless an estimator "
        "has channels_first=True, which takes (channels, frames) as in aeon"
    )


def _in_order(record: Record, schema: Schema) -> Record:
    if record.channels is None:
        return record
    order = alignment(Schema(kind=schema.kind, channels=record.channels), schema)
    return Record(record.values if order is None else record.values[:, order])


def _each(sequences: Any) -> Iterable[Any]:
    is_one = isinstance(sequences, np.ndarray) and sequences.ndim < 3 and sequences.dtype != object
    if is_one or isinstance(sequences, str | Mapping | pd.DataFrame) or not np.iterable(sequences):
        shape = f" of shape {sequences.shape}" if hasattr(sequences, "shape") else ""
        raise InputError(
            f"expected several (frames, channels) arrays, not one {type(sequences).__name__}"
            f"{shape}. Reshape your data, or put a single sequence in a list"
        )
    return sequences


def _idle_columns(sequence: Any) -> set[str]:
    """A DataFrame's times, counters and labels, by the headings that show them in a file."""
    if not (isinstance(sequence, pd.DataFrame) and all(isinstance(one, str) for one in sequence)):
        return set()
    names = tuple(sequence)
    roles = assign_roles(names, len(names), None, None, (), (), guess=True)
    # An index may be a finger, and T a temperature, unless they rise throughout.
    measured = {
        column
        for column in {roles.time, *roles.indexes} - {None}
        if pd.api.types.is_numeric_dtype(values := sequence.iloc[:, column])
        and not (values.is_monotonic_increasing and values.nunique() > 1)
    }
    return {names[column] for column in roles.taken - measured}


def _without(sequence: Any, columns: set[str]) -> Any:
    is_table = columns and isinstance(sequence, pd.DataFrame)
    return sequence.drop(columns=list(columns), errors="ignore") if is_table else sequence


def _record(sequence: Any, number: int, names: tuple[str, ...] | None) -> Record:
    if isinstance(sequence, str | PathLike):
        raise InputError(f"sequence {number} is text or a path; pass arrays, or ingest the files")
    try:
        if isinstance(sequence, pd.DataFrame):
            if all(isinstance(name, str) for name in sequence):
                sequence = sequence[list(names)] if names else sequence
                names = tuple(sequence)
            sequence = sequence.to_numpy(np.float64, na_value=np.nan)
        elif isinstance(sequence, np.ma.MaskedArray):
            sequence = np.ma.filled(sequence.astype(np.float64), np.nan)
        values = np.asarray(sequence)
        return Record(
            values.astype(np.float64) if values.dtype == object else values, channels=names
        )
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"sequence {number} is not an array of numbers: {error}") from None


def _as_table(table: pd.DataFrame | Mapping[str, Any] | None) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        columns = table.reset_index(drop=not any(table.index.names) or table.index.name in table)
    else:
        # Rows go by position: pandas would line up Series by their indexes.
        given = {
            name: cells.to_numpy() if isinstance(cells, pd.Series) else cells
            for name, cells in (table or {}).items()
        }
        try:
            columns = pd.DataFrame(given)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"the table needs one value a sequence in each column: {error}"
            ) from None
    columns = columns.rename(columns=str)
    if columns.columns.has_duplicates:
        raise InputError("two columns of the table have the same name")
    if "id" in columns:
        columns["id"] = ids = pd.Series(texts(columns["id"]))
        if (bad := ids.duplicated() | (ids == "")).any():
            raise InputError(
                f"ids must be filled in and differ; row {bad.idxmax()} has {ids[bad].iloc[0]!r}"
            )
    return columns


def _with_ids(columns: pd.DataFrame, numbers: pd.Series) -> pd.DataFrame:
    if len(columns.columns) and len(columns) != len(numbers):
        raise InputError(f"the table has {len(columns):,} rows for {len(numbers):,} sequences")
    return pd.DataFrame({"id": numbers, **columns})
