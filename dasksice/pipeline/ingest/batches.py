"""The work of one task: treat records, and write them as parts of a bounded size."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from dasksice.errors import InputError
from dasksice.features.schema import Schema
from dasksice.pipeline.cohort import WINDOW_COLUMNS
from dasksice.pipeline.ingest.channels import alignment, is_named
from dasksice.pipeline.ingest.cleaning import NOBODY
from dasksice.pipeline.ingest.treatment import Treated, Treatment
from dasksice.readers.base import Record
from dasksice.readers.names import name_key
from dasksice.store.drafts import Draft
from dasksice.store.parts import window_entries

PART_BYTES = 2**23

# Columns that serve only until ids are made.
OWN_ID, WINDOW = "\0own id", "\0window"

# How often each thing was dropped or filled.
Tally = Mapping[str, int]


@dataclass(frozen=True)
class Portion:
    """Stored rows that share a schema. `places` says where their sequences came from.

    `tallies` has the cleaning of each sequence. `rising` marks the channels that never fall and
    mostly rise, as a clock does.
    """

    schema: Schema
    entries: np.ndarray
    table: pd.DataFrame
    places: list[str]
    tallies: list[Tally]
    rising: np.ndarray


@dataclass
class Batch:
    """What a task hands back: no values, only their whereabouts and what went wrong."""

    portions: list[Portion] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    timed: bool = False


def total(tallies: Iterable[Tally]) -> Counter[str]:
    """The sum of the tallies, without what never happened."""
    counts: Counter[str] = Counter()
    for tally in filter(None, tallies):
        counts.update(tally)
    return +counts


class BatchWriter:
    """Takes records one at a time, holding at most a part's worth of values."""

    def __init__(self, draft: Draft, treatment: Treatment) -> None:
        self.batch = Batch()
        self._draft, self._treatment = draft, treatment
        fixed = ("id", *WINDOW_COLUMNS) if treatment.windows else ("id",)
        self._spellings = {name: name for name in fixed}
        self._start_portion()

    def add(self, record: Record, place: str, columns: Mapping[str, Any]) -> None:
        """Store a record with further `columns`, or note why it is bad."""
        counts: Counter[str] = Counter()
        try:
            treated = self._treatment.apply(record, counts)
        except InputError as error:
            self.batch.faults.append(f"{place}: {error}")
            return
        self.batch.timed |= record.times is not None
        if NOBODY in counts:
            self.batch.empty.append(place)
        if treated is None:
            self.batch.counts.update(counts)
            return
        values = self._in_held_order(treated)
        if values is None:
            self._flush()
            values = treated.values
        if not self._held:
            self._schema = treated.schema
        columns = self._respelt([*treated.columns.items(), *columns.items()])
        self._held.append(Treated(self._schema, values, columns, treated.cut))
        self._places[place] = None
        self._tallies.append({what: count for what, count in counts.items() if count})
        self._bytes += values.nbytes
        if self._bytes >= PART_BYTES:
            self._flush()

    def finish(self) -> Batch:
        self._flush()
        return self.batch

    def _start_portion(self) -> None:
        self._held: list[Treated] = []
        self._places: dict[str, None] = {}
        self._tallies: list[Tally] = []
        self._bytes = 0

    def _respelt(self, columns: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        """The columns under the spelling that each heading first came in."""
        return {self._spellings.setdefault(name_key(name), name): value for name, value in columns}

    def _in_held_order(self, treated: Treated) -> np.ndarray | None:
        """The values as the held sequences order them, or None if they cannot share a part."""
        if not self._held or treated.values.dtype != self._held[0].values.dtype:
            return None
        if treated.schema is self._schema or treated.schema == self._schema:
            return treated.values
        if not (is_named(treated.schema) and is_named(self._schema)):
            return None
        try:
            order = alignment(treated.schema, self._schema)
        except InputError:
            return None
        return treated.values if order is None else treated.values.take(order, axis=-1)

    def _flush(self) -> None:
        if not (held := self._held):
            return
        entries = self._draft.write([treated.values for treated in held])
        if self._treatment.windows:
            entries, table = _windows(entries, held)
        else:
            table = pd.DataFrame([treated.columns for treated in held], dtype=object)
        portion = Portion(
            self._schema, entries, table, [*self._places], self._tallies, _rising(held)
        )
        self.batch.portions.append(portion)
        self._start_portion()


def _windows(entries: np.ndarray, held: list[Treated]) -> tuple[np.ndarray, pd.DataFrame]:
    pieces = []
    columns: dict[str, list[Any]] = defaultdict(list)
    names = dict.fromkeys(name for treated in held for name in treated.columns)
    for entry, treated in zip(entries, held, strict=True):
        assert treated.cut is not None
        starts = treated.cut.starts
        pieces.append(window_entries(entry, treated.values, starts, treated.cut.length))
        columns[WINDOW] += range(len(starts))
        for name in names:
            value = treated.columns.get(name)
            columns[name] += (
                value.tolist() if isinstance(value, np.ndarray) else [value] * len(starts)
            )
    return np.concatenate(pieces), pd.DataFrame(columns, dtype=object)


def _rising(held: list[Treated]) -> np.ndarray:
    rising = np.full(held[0].values.shape[-1], held[0].schema.kind == "series")
    ups = steps = 0
    for treated in held:
        if not rising.any():
            break
        change = np.diff(treated.values, axis=0)
        rising &= (change >= 0).all(axis=0)
        ups, steps = ups + (change > 0).sum(axis=0), steps + len(change)
    return rising & (2 * ups >= steps)
