"""The driver's part of a write: make the batches agree, and commit them as one store."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from dasksice.errors import InputError, some
from dasksice.features.schema import Schema
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.ingest.batches import (
    OWN_ID,
    PART_BYTES,
    WINDOW,
    Batch,
    Portion,
    Tally,
    total,
)
from dasksice.pipeline.ingest.channels import alignment, is_named
from dasksice.pipeline.ingest.columns import stacked, texts
from dasksice.pipeline.progress import Progress
from dasksice.readers.names import name_key
from dasksice.store.drafts import Draft
from dasksice.store.parts import Rows, sizes
from dasksice.store.sequences import SequenceStore

SKIPPED = "bad files or sequences skipped"
_FAULTS_SHOWN = 200
# The chance that noise rises this often in a row is under one in 300,000.
_CLOCK_STEPS = 8


@dataclass(frozen=True, eq=False)
class Assembled(SequenceStore):
    """An uncommitted store. `tallies` has each sequence's or recording's share of `counts`."""

    tallies: Mapping[str, Tally]


def assemble(
    draft: Draft,
    batches: Sequence[Batch],
    engine: Engine,
    *,
    expected: tuple[Schema, str] | None = None,
    skip_bad: bool | None = None,
    refuse_clocks: bool = False,
) -> Assembled:
    """The batches as one store.

    They must fit the schema that is `expected`, by whom it names, or else the commonest one.
    `skip_bad` is None where skipping is not on offer.
    """
    portions = [portion for batch in batches for portion in batch.portions]
    faults = [fault for batch in batches for fault in batch.faults]
    counts = total(batch.counts for batch in batches)
    if not portions:
        _report(faults, None, engine.progress)
        short = "no recording is as long as one window, between its gaps in time"
        raise InputError(short if counts else "there are no sequences")
    schema, owner = expected or _commonest(portions)
    fitting = []
    for portion in portions:
        try:
            order = alignment(portion.schema, schema)
            if not expected and is_named(portion.schema) != is_named(schema):
                raise InputError(
                    "has no channel names" if is_named(schema) else "names its channels"
                )
            fitting.append((portion, order))
        except InputError as error:
            faults += [f"{place}: {error}, unlike {owner}" for place in portion.places]
    _report(faults, skip_bad if fitting else None, engine.progress)
    if empty := [place for batch in batches for place in batch.empty]:
        engine.progress.warn(f"no frame has a skeleton in {some(empty)}; consider excluding it")
    moves = [(portion.entries, order) for portion, order in fitting if order]
    moved = iter(engine.map("reorder-channels", partial(_move, draft), moves))
    entries = np.concatenate([next(moved) if order else one.entries for one, order in fitting])
    if refuse_clocks and (entries["shape"][:, 0] - 1).sum() >= _CLOCK_STEPS:
        _refuse_clocks(schema, [one.rising[order or slice(None)] for one, order in fitting])
    table, names = _identified(stacked([portion.table for portion, _ in fitting]))
    tallies = dict(zip(names, (one for part, _ in fitting for one in part.tallies), strict=True))
    counts = total([counts, {SKIPPED: len(faults)}, *tallies.values()])
    origin = {"timed": any(batch.timed for batch in batches)}
    return Assembled(draft.url, schema, entries, table, dict(counts), origin, tallies)


def copied(draft: Draft, entries: np.ndarray, engine: Engine) -> np.ndarray:
    """Entries for the same sequences, in new parts that hold nothing else."""
    moves = [(entries[block], None) for block in blocks(entries)] if len(entries) else []
    return np.concatenate([entries[:0], *engine.map("compact", partial(_move, draft), moves)])


def tell_counts(counts: Mapping[str, int], progress: Progress) -> None:
    for what, count in counts.items():
        progress.say(f"{what}: {count:,}")


def blocks(entries: np.ndarray) -> Iterator[slice]:
    """Runs of rows that hold about a part's worth of values each."""
    totals = np.cumsum(sizes(entries)) * 8 // PART_BYTES
    edges = [0, *(np.flatnonzero(np.diff(totals)) + 1).tolist(), len(entries)]
    return map(slice, edges[:-1], edges[1:])


def _commonest(portions: Sequence[Portion]) -> tuple[Schema, str]:
    def likeness(portion: Portion) -> Any:
        return frozenset(map(name_key, portion.schema.channels)), portion.schema.skeleton

    uses: Counter[Any] = Counter()
    for portion in portions:
        uses[likeness(portion)] += len(portion.places)
    first = max(portions, key=lambda portion: uses[likeness(portion)])
    return first.schema, first.places[0]


def _report(faults: list[str], skip: bool | None, progress: Progress) -> None:
    if not faults:
        return
    lines = faults[:_FAULTS_SHOWN]
    if len(faults) > len(lines):
        lines.append(f"and {len(faults) - len(lines):,} more")
    listing = "\n  ".join(lines)
    if skip:
        progress.warn(f"skipped {len(faults):,} bad files or sequences:\n  {listing}")
    elif len(faults) == 1:
        raise InputError(listing)
    else:
        choice = "" if skip is None else " (set skip_bad to leave them out)"
        raise InputError(f"{len(faults):,} bad files or sequences{choice}:\n  {listing}")


def _move(draft: Draft, move: tuple[np.ndarray, list[int] | None]) -> np.ndarray:
    """Write sequences again, with their channels in a new order if one is given."""
    entries, order = move
    written = []
    for block in blocks(entries):
        sequences = [
            one[..., order or slice(None)] for one in Rows(draft.url, entries[block]).read()
        ]
        written += [draft.write([*run]) for _, run in groupby(sequences, attrgetter("dtype"))]
    return np.concatenate(written)


def _refuse_clocks(schema: Schema, rising: list[np.ndarray]) -> None:
    always = np.all(rising, axis=0)
    if always.any() and not always.all():
        at = int(always.argmax())
        name = repr(schema.channels[at]) if is_named(schema) else at
        raise InputError(
            f"column {name} only ever rises, as an index or a time does. Set time = {name} or "
            f"ignore = [{name}]; or, if it is a channel, time = false"
        )


def _identified(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The table with ids, and the name of each sequence or recording in it.

    Rows keep the ids they came with where those differ, and windows get ids of their own.
    """
    ids = texts(table.pop("id"))
    numbers = table.pop(WINDOW).to_numpy(int) if WINDOW in table else None
    firsts = slice(None) if numbers is None else numbers == 0
    if OWN_ID in table:
        own = texts(table.pop(OWN_ID))
        preferred = np.where(own == "", ids, own)
        ids = ids if pd.Index(preferred[firsts]).has_duplicates else preferred
    if (named := pd.Index(ids[firsts])).has_duplicates:
        raise InputError(f"ids must differ; repeated: {some(named[named.duplicated()].unique())}")
    if numbers is not None:
        table = table.drop(columns="recording", errors="ignore")
        table.insert(0, "recording", ids)
        ids = ids + "#" + numbers.astype(str).astype(object)
    table.insert(0, "id", ids)
    return table, named.tolist()
