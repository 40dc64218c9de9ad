"""Files, or another store, into a sequence store, in parallel."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dasksice.errors import InputError
from dasksice.features.schema import Schema
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.ingest import labels, windows
from dasksice.pipeline.ingest.assembly import (
    appended,
    assemble,
    blocks,
    copied,
    tell_counts,
    unseen_in,
    with_types,
)
from dasksice.pipeline.ingest.batches import OWN_ID, Batch, BatchWriter
from dasksice.pipeline.ingest.channels import is_named
from dasksice.pipeline.ingest.sources import Source, find_sources, is_remote, local_copies
from dasksice.pipeline.ingest.treatment import Treatment
from dasksice.readers.base import Reader, Record
from dasksice.settings.data import Data, Reading
from dasksice.store import files
from dasksice.store.drafts import Draft, drafting
from dasksice.store.parts import Rows
from dasksice.store.redaction import redact
from dasksice.store.sequences import SequenceStore

_TASK_BYTES = 2**25
_FEWEST_TASKS = 8
_SMALL_BYTES = 2**29
_FILES_MEASURED = 1000
# What opening a file and starting a task cost, as bytes that could be parsed in that time.
_FILE_COST, _TASK_COST = 2**14, 2**21


@dataclass(frozen=True)
class Listing:
    """The files to read, and the entries of the exclusion list that ruled others out."""

    sources: list[Source]
    spent: list[str]
    left_out: int


def ingest(
    data: Data,
    location: files.Location,
    engine: Engine,
    append: bool = False,
    overwrite: bool = False,
) -> SequenceStore:
    """Read the `source` of `data` into a store. If that fails, the store stays as it was."""
    with writing(location, append, overwrite) as (draft, old), listed(data) as listing:
        data = _like(old, data) if old else data
        read = read_files(draft, listing, data, engine, (old.schema, "the store") if old else None)
        store = labels.labelled(with_origin(read, data), data, engine.progress, listing.spent)
        store = unseen_in(old, store, engine.progress) if old else store
        if len(store) < len(read):
            # What was left out, such as a participant who withdrew, must not linger on disk.
            store = replace(store, entries=copied(draft, store.entries, _reaching(draft, engine)))
        tell_counts(store.counts if len(store) else {}, engine.progress)
        return draft.commit(appended(old, store) if old else store)


def is_small(data: Data) -> bool:
    """Whether one process would have read the `source` by the time that workers had started."""
    if any(map(is_remote, data.source)):
        return True
    with listed(data) as listing:
        sources = listing.sources
    return len(sources) == 1 or _costs(sources).sum() < _SMALL_BYTES


@contextmanager
def writing(
    location: files.Location, append: bool, overwrite: bool
) -> Iterator[tuple[Draft, SequenceStore | None]]:
    """A draft of the store, and the store that it is to extend, if any."""
    if append and overwrite:
        raise InputError("ask to append or to overwrite, not both")
    with drafting(location, may_exist=append or overwrite) as draft:
        yield draft, SequenceStore.open(draft.url) if append and draft.base_index else None


@contextmanager
def listed(data: Data) -> Iterator[Listing]:
    """The files of `source`, on local disk, less those that the exclusion list names."""
    tables = [table.file for table in (*data.join, data.intervals) if table]
    tables += [data.exclude] if isinstance(data.exclude, str) else []
    with local_copies([*data.source, *tables]) as paths:
        roots, others = paths[: len(data.source)], paths[len(data.source) :]
        found = find_sources(roots, data.reader(), data.files, others)
        names = [data.prefix + source.id for source in found]
        covered, spent = labels.excluded(names, labels.exclusion_list(data))
        if covered.all():
            raise InputError("data.exclude leaves no file to read")
        kept = [source for source, out in zip(found, covered, strict=True) if not out]
        yield Listing(kept, sorted(spent), int(covered.sum()))


def read_files(
    draft: Draft,
    listing: Listing,
    data: Data,
    engine: Engine,
    expected: tuple[Schema, str] | None = None,
    labels_optional: bool = False,
) -> SequenceStore:
    """The listed files as an uncommitted store, before any table is joined to it."""
    if any(map(is_remote, data.source)):
        engine = replace(engine, client=None)  # Their copies are on this machine alone.
    engine, reader = _reaching(draft, engine), data.reader()
    paths = (Path(source.path) for source in listing.sources)
    reader = reader.suited_to(paths, expected[0] if expected else None)
    if data.windows and not data.rate:
        (rate,) = engine.map("find-rate", partial(_usual_rate, reader), [listing.sources[:5]])
        data = data.model_copy(update={"rate": rate})
        if rate:
            engine.progress.say(f"Resampling to {rate:g} samples a second, the first files' rate")
    treatment = Treatment.of(data, reader.kind, getattr(reader, "scale", 1.0))
    treatment = replace(treatment, assumed=expected[0].skeleton if expected else None)
    task = partial(_read, draft, reader, treatment, data, labels_optional)
    batches = engine.map("ingest", task, list(_shared_out(listing.sources)))
    unvouched = data.format == "table" and data.options.get("time") is not False
    store = assemble(
        draft,
        batches,
        engine,
        expected=expected,
        skip_bad=data.skip_bad,
        refuse_clocks=unvouched and not (expected or data.channels),
    )
    counts = {**store.counts, "files excluded": listing.left_out}
    origin = {**store.origin, "rate": data.rate}
    return with_types(replace(store, counts={k: n for k, n in counts.items() if n}, origin=origin))


def rewritten(
    draft: Draft,
    store: SequenceStore,
    treatment: Treatment,
    engine: Engine,
    expected: tuple[Schema, str] | None = None,
) -> SequenceStore:
    """A store's sequences, treated afresh, as an uncommitted store."""
    if store.url.startswith("memory://"):
        engine = replace(engine, client=None)
    engine = _reaching(draft, engine)
    rate = store.origin.get("rate")
    task = partial(_reread, draft, store.schema, treatment, rate)
    items = [(store.rows(at), store.table.iloc[at]) for at in blocks(store.entries)]
    new = assemble(draft, engine.map("ingest", task, items), engine, expected=expected)
    counts = {**store.counts, **new.counts}
    return replace(new, table=new.table.infer_objects(), counts=counts, origin=store.origin)


def with_origin(store: SequenceStore, data: Data) -> SequenceStore:
    """The store, with what `data` has added to the way from files to its rows."""
    held = store.origin
    origin = {**held, **_settings(data)}
    origin["missing"] = list(dict.fromkeys([*held.get("missing", []), *data.missing]))
    if data.channels:
        origin["channels"] = list(store.schema.channels)
    earlier = held.get("relabel", {}) if data.label == held.get("label") else {}
    chained = {old: data.relabel.get(str(new), new) for old, new in earlier.items()}
    origin["relabel"] = {**data.relabel, **chained}
    return replace(store, origin={key: value for key, value in origin.items() if value})


def _settings(data: Data) -> dict[str, Any]:
    """The settings that were given. They name no location; `key` names an array, not a secret."""
    given = data.model_dump(mode="json", include={*Reading.model_fields})
    if data.source:
        given["options"] = data.reader().model_dump(mode="json", exclude_defaults=True)
        given["options"].pop("format", None)
        given["options"] = {key: redact(value) for key, value in given["options"].items()}
    return {key: value for key, value in given.items() if value}


def _like(old: SequenceStore, data: Data) -> Data:
    """`data`, with the store's own cutting and choice of channels where it gives none."""
    held = Reading.parse({key: old.origin[key] for key in old.origin.keys() & Reading.model_fields})
    for key in ("rate", "windows"):
        if getattr(data, key) not in (None, getattr(held, key)):
            raise InputError(f"{old.url} was made with other {key}: {getattr(held, key)}")
    keys = ("rate", "windows", "channels", "skeleton", "missing")
    return data.model_copy(update={key: getattr(data, key) or getattr(held, key) for key in keys})


def _reaching(draft: Draft, engine: Engine) -> Engine:
    """Workers cannot see this process's memory."""
    return replace(engine, client=None) if draft.url.startswith("memory://") else engine


def _shared_out(sources: Sequence[Source]) -> Iterator[Sequence[Source]]:
    costs = _costs(sources)
    share = np.clip(costs.sum() // _FEWEST_TASKS + 1, _TASK_COST, _TASK_BYTES)
    edges = np.flatnonzero(np.diff((np.cumsum(costs) - costs) // share)) + 1
    for first, stop in zip([0, *edges], [*edges, len(sources)], strict=True):
        yield sources[first:stop]


def _costs(sources: Sequence[Source]) -> np.ndarray:
    """The work in each file, as bytes. Among very many, a file stands for its neighbours."""
    stride = len(sources) // _FILES_MEASURED + 1
    sizes = [_size(source.path) for source in sources[::stride]]
    return _FILE_COST + np.repeat(sizes, stride)[: len(sources)]


def _size(path: str) -> int:
    try:
        return Path(path).stat().st_size
    except OSError:
        return 0


def _usual_rate(reader: Reader, sources: Sequence[Source]) -> float | None:
    periods = []
    for source in sources:
        # A bad file is reported with the others, when all are read.
        with suppress(InputError):
            for record in reader.read(Path(source.path)):
                times = np.empty(0) if record.times is None else record.times
                if len(times := np.unique(times[np.isfinite(times)])) > 1:
                    periods.append(windows.sample_period(times))
    return float(f"{1 / np.median(periods):.3g}") if periods else None


def _read(
    draft: Draft,
    reader: Reader,
    treatment: Treatment,
    data: Data,
    labels_optional: bool,
    sources: Sequence[Source],
) -> Batch:
    writer = BatchWriter(draft, treatment)
    for source in sources:
        try:
            records = list(reader.read(Path(source.path)))
            if not records:
                raise InputError(f"{source.path}: the file holds no sequence")
            named = _path_columns(source, data, labels_optional)
        except InputError as error:
            writer.batch.faults.append(str(error))
            continue
        for record in records:
            own = f":{record.name}" if record.name else ""
            columns = {**named, "id": data.prefix + source.id + own}
            if given := str(named.get("id", record.columns.get("id", ""))):
                columns[OWN_ID] = f"{data.prefix}{given}"
            writer.add(record, source.path + own, columns)
    return writer.finish()


def _path_columns(source: Source, data: Data, optional: bool) -> dict[str, str]:
    if not (data.folders or data.pattern):
        return {}
    path = source.path.replace(os.sep, "/")
    try:
        # The folder that new files are dropped in is no label, so only those below it count.
        return labels.path_columns(path[path.rfind(source.id) :] if optional else path, data)
    except InputError as error:
        if optional:
            return {}
        raise InputError(f"{source.path}: {error}") from None


def _reread(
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
