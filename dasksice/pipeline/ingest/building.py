"""Files, or another store, into a sequence store, in parallel."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dasksice.errors import InputError
from dasksice.features.schema import Schema
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.ingest import cleaning, labels, windows
from dasksice.pipeline.ingest.appending import appended, unseen_in
from dasksice.pipeline.ingest.assembly import Assembled, assemble, blocks, copied, tell_counts
from dasksice.pipeline.ingest.batches import OWN_ID, Batch, BatchWriter, total
from dasksice.pipeline.ingest.channels import is_named
from dasksice.pipeline.ingest.columns import with_types
from dasksice.pipeline.ingest.listing import Listing, listing_of, shared_out
from dasksice.pipeline.ingest.origin import matched_to, with_origin
from dasksice.pipeline.ingest.sources import Sources, is_remote
from dasksice.pipeline.ingest.treatment import Treatment
from dasksice.readers.base import Reader, Record
from dasksice.settings.data import Data
from dasksice.store import files
from dasksice.store.drafts import Draft, drafting
from dasksice.store.parts import Rows
from dasksice.store.sequences import SequenceStore

_RATE_FILES = 5


def ingest(
    data: Data,
    location: files.Location,
    engine: Engine,
    append: bool = False,
    overwrite: bool = False,
) -> SequenceStore:
    """Read the `source` of `data` into a store. If that fails, the store stays as it was."""
    with writing(location, append, overwrite) as (draft, old), listing_of(data) as listing:
        data = matched_to(old, data) if old else data
        read = read_files(draft, listing, data, engine, (old.schema, "the store") if old else None)
        store = labels.labelled(with_origin(read, data), data, engine.progress, listing.spent)
        store = unseen_in(old, store, read.tallies, engine.progress) if old else store
        if len(store) < len(read):
            # What was left out, such as a participant who withdrew, must not linger on disk.
            entries = copied(draft, store.entries, _reaching(engine, draft.url))
            store = replace(store, entries=entries)
        tell_counts(store.counts, engine.progress)
        return draft.commit(appended(old, store) if old else store)


@contextmanager
def writing(
    location: files.Location, append: bool, overwrite: bool
) -> Iterator[tuple[Draft, SequenceStore | None]]:
    """A draft of the store, and the store that it is to extend, if any."""
    if append and overwrite:
        raise InputError("ask to append or to overwrite, not both")
    with drafting(location, may_exist=append or overwrite) as draft:
        yield draft, SequenceStore.open(draft.url) if append and draft.base_index else None


def read_files(
    draft: Draft,
    listing: Listing,
    data: Data,
    engine: Engine,
    expected: tuple[Schema, str] | None = None,
    labels_optional: bool = False,
) -> Assembled:
    """The listed files as an uncommitted store, before any table is joined to it."""
    if any(map(is_remote, data.source)):
        engine = replace(engine, client=None)  # Their copies are on this machine alone.
    engine, reader = _reaching(engine, draft.url), data.reader()
    reader = reader.suited_to(map(Path, listing.sources), expected[0] if expected else None)
    if data.windows and not data.rate:
        first = list(listing.sources)[:_RATE_FILES]
        (rate,) = engine.map("find-rate", partial(_usual_rate, reader), [first])
        data = data.model_copy(update={"rate": rate})
        if rate:
            engine.progress.say(f"Resampling to {rate:g} samples a second, the first files' rate")
    treatment = replace(
        Treatment.of(data, reader.kind),
        assumed=expected[0].skeleton if expected else None,
        scale=getattr(reader, "scale", 1.0),
    )
    task = partial(_read_sources, draft, reader, treatment, data, labels_optional)
    batches = engine.map("ingest", task, shared_out(listing.sources))
    checks_clocks = data.format == "table" and data.options.get("time") is not False
    store = assemble(
        draft,
        batches,
        engine,
        expected=expected,
        skip_bad=data.skip_bad,
        refuse_clocks=checks_clocks and not (expected or data.channels),
    )
    excluded = {"files excluded": listing.left_out} if listing.left_out else {}
    counts, origin = {**store.counts, **excluded}, {**store.origin, "rate": data.rate}
    return replace(store, table=with_types(store.table), counts=counts, origin=origin)


def rewritten(
    draft: Draft,
    store: SequenceStore,
    treatment: Treatment,
    engine: Engine,
    expected: tuple[Schema, str] | None = None,
) -> SequenceStore:
    """A store's sequences, treated afresh, as an uncommitted store."""
    engine = _reaching(engine, draft.url, store.url)
    rate = store.origin.get("rate")
    task = partial(_read_rows, draft, store.schema, treatment, rate)
    items = [(store.rows(at), store.table.iloc[at]) for at in blocks(store.entries)]
    new = assemble(draft, engine.map("ingest", task, items), engine, expected=expected)
    # What was done adds up, but what was only seen has now been seen again.
    done = {what: count for what, count in store.counts.items() if what not in cleaning.KEPT}
    counts = dict(total([done, new.counts]))
    return replace(new, table=new.table.infer_objects(), counts=counts, origin=store.origin)


def _reaching(engine: Engine, *urls: str) -> Engine:
    """An engine whose tasks can see the `urls`. Workers cannot see this process's memory."""
    in_memory = any(url.startswith("memory://") for url in urls)
    return replace(engine, client=None) if in_memory else engine


def _usual_rate(reader: Reader, paths: Sequence[str]) -> float | None:
    periods = []
    for path in paths:
        # A bad file is reported with the others, when all are read.
        with suppress(InputError):
            for record in reader.read(Path(path)):
                times = np.empty(0) if record.times is None else record.times
                if len(times := np.unique(times[np.isfinite(times)])) > 1:
                    periods.append(windows.sample_period(times))
    return float(f"{1 / np.median(periods):.3g}") if periods else None


def _read_sources(
    draft: Draft,
    reader: Reader,
    treatment: Treatment,
    data: Data,
    labels_optional: bool,
    sources: Sources,
) -> Batch:
    writer = BatchWriter(draft, treatment)
    for path, name in sources.items():
        try:
            records = list(reader.read(Path(path)))
            if not records:
                raise InputError(f"{path}: the file holds no sequence")
            named = _path_columns(path, name, data, labels_optional)
            _check_text(name, *named.values())
        except InputError as error:
            writer.batch.faults.append(str(error))
            continue
        for record in records:
            own = f":{record.name}" if record.name else ""
            columns = {**named, "id": data.prefix + name + own}
            if given := str(named.get("id", record.columns.get("id", ""))):
                columns[OWN_ID] = f"{data.prefix}{given}"
            writer.add(record, path + own, columns)
    return writer.finish()


def _check_text(*names: str) -> None:
    """Bytes of a file's name that the locale cannot decode could not be stored."""
    try:
        "/".join(names).encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{error.object!a}: the name is not valid text; rename the file, or use a UTF-8 locale"
        ) from None


def _path_columns(path: str, name: str, data: Data, optional: bool) -> dict[str, str]:
    if not (data.folders or data.pattern):
        return {}
    posix = path.replace(os.sep, "/")
    try:
        # The folder that new files are dropped in is no label, so only those below it count.
        return labels.path_columns(posix[posix.rfind(name) :] if optional else posix, data)
    except InputError as error:
        if optional:
            return {}
        raise InputError(f"{path}: {error}") from None


def _read_rows(
    draft: Draft, schema: Schema, treatment: Treatment, rate: float | None, item: tuple[Rows, Any]
) -> Batch:
    rows, table = item
    writer = BatchWriter(draft, treatment)
    names = schema.channels if is_named(schema) else None
    for values, columns in zip(rows.read(), table.to_dict("records"), strict=True):
        times = np.arange(len(values)) / rate if rate and treatment.rate else None
        if schema.skeleton:
            values = values.reshape(len(values), -1, schema.skeleton.dimensions)
        record = Record(values, "", columns, names, schema.skeleton, times)
        writer.add(record, f"sequence {columns['id']}", {})
    return writer.finish()
