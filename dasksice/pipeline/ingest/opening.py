"""The store that a job trains on, and the store that a model predicts for."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pandas as pd

from dasksice import readers
from dasksice.errors import InputError, some
from dasksice.features.keypoints import is_tracked
from dasksice.features.schema import Schema
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.ingest import labels
from dasksice.pipeline.ingest.assembly import tell_counts
from dasksice.pipeline.ingest.building import read_files, rewritten
from dasksice.pipeline.ingest.channels import alignment, is_named, schema_of
from dasksice.pipeline.ingest.cleaning import EMPTY_FRAMES
from dasksice.pipeline.ingest.columns import names_of, typed
from dasksice.pipeline.ingest.listing import Listing, listing_of
from dasksice.pipeline.ingest.origin import with_origin
from dasksice.pipeline.ingest.sources import expand, is_remote, local_copies, remote_listing
from dasksice.pipeline.ingest.treatment import Treatment
from dasksice.settings.data import Data, Reading
from dasksice.store import files
from dasksice.store.drafts import ChangedMeanwhile, Draft, drafting
from dasksice.store.fingerprints import fingerprint
from dasksice.store.sequences import FORMAT, FORMAT_VERSION, SequenceStore, read_header
from dasksice.version import __version__

_SELF_DESCRIBING = ("numpy", "table", "ts", "arff", "mat")


def open_data(data: Data, cache: str, engine: Engine) -> SequenceStore:
    """The rows that a job's [data] table describes. Whatever must be read is kept in `cache`."""
    spent: list[str] = []
    if data.store:
        store = SequenceStore.open(data.store)
        store = _treated(store, _remaining(store, data), cache, engine, None)
        store = _with_columns_from_ids(store, data)
    else:
        store, spent = _read_once(data, cache, engine)
    store = labels.labelled(with_origin(store, data), data, engine.progress, spent)
    tell_counts(store.counts, engine.progress)
    return store


def open_input(
    inputs: Sequence[str],
    origin: Mapping[str, Any],
    schema: Schema,
    scratch: str,
    engine: Engine,
    overrides: Mapping[str, Any] | None = None,
) -> SequenceStore:
    """New data as a model with that `origin` and `schema` needs it. Labels are optional.

    `inputs` are one store, or files and folders. `overrides` are further [data] settings.
    """
    overrides = dict(overrides or {})
    settings = {key: value for key, value in origin.items() if key in Reading.model_fields}
    mapping = settings.pop("relabel", {})
    expected = (schema, "the model")
    if len(inputs) == 1 and read_header(files.absolute(inputs[0])):
        kept = {key: settings[key] for key in settings.keys() - {"format", "options", "files"}}
        data = Data.parse({**kept, "folders": (), "pattern": None, **overrides, "store": inputs[0]})
        store, spent = (
            _fit_for_model(SequenceStore.open(inputs[0]), data, schema, scratch, engine),
            [],
        )
    else:
        format = (
            overrides.get("format") or settings.get("format") or _evident_format(inputs, schema)
        )
        if format != settings.get("format"):
            settings |= {"format": format, "options": {}, "files": ()}
            if not settings.get("channels"):
                settings["skeleton"] = None  # One that these files state must be compared.
        data = Data.parse({**settings, **overrides, "source": inputs})
        with listing_of(data) as listing, drafting(_fresh(scratch), may_exist=False) as draft:
            read = read_files(draft, listing, data, engine, expected, labels_optional=True)
            store, spent = draft.commit(read), listing.spent
    mapped = store.origin.get("relabel") or data.relabel
    store = labels.labelled(with_origin(store, data), data, engine.progress, spent)
    if mapping and not mapped and data.label in store.table:
        store = replace(store, table=labels.relabelled(store.table, data.label, mapping, False))
    tell_counts(store.counts, engine.progress)
    return store


def _read_once(data: Data, cache: str, engine: Engine) -> tuple[SequenceStore, list[str]]:
    """The files of `source` as a cached store, and the exclusions that have been applied to it."""
    data = data.model_copy(update={"relabel": {}})
    settings = data.model_dump(include={*Reading.model_fields, "prefix", "skip_bad"})
    with listing_of(data) as listing:

        def build(draft: Draft) -> SequenceStore:
            return with_origin(read_files(draft, listing, data, engine), data)

        key = (settings, data.reader(), _marks(listing, data))
        return _cached(cache, key, build), listing.spent


def _cached(cache: str, key: Any, build: Callable[[Draft], SequenceStore]) -> SequenceStore:
    name = fingerprint(key, readers.VERSION, FORMAT_VERSION, __version__)
    url = f"{files.absolute(cache)}/ingest/{name}"
    files.discard_if_garbled(url, FORMAT)
    try:
        with drafting(url, may_exist=True) as draft:
            return SequenceStore.open(url) if draft.base_index else draft.commit(build(draft))
    except ChangedMeanwhile:
        return SequenceStore.open(url)


def _fresh(scratch: str) -> str:
    return f"{files.absolute(scratch)}/ingest/{os.urandom(8).hex()}"


def _marks(listing: Listing, data: Data) -> Any:
    """What shows that any file, or any that it is read with, has changed."""
    if any(map(is_remote, data.source)):
        return [*listing.sources.values()], [remote_listing(source) for source in data.source]
    reader, marks = data.reader(), []
    for file, name in listing.sources.items():
        for path in (main := Path(file), *reader.companions(main)):
            status = path.stat() if path.exists() else None
            change = status and (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            marks.append((name, str(path), change))
    return marks, listing.left_out


def _with_columns_from_ids(store: SequenceStore, data: Data) -> SequenceStore:
    if not (data.folders or data.pattern):
        return store
    rows = []
    for name in names_of(store.table):
        try:
            rows.append(labels.path_columns(name, data))
        except InputError as error:
            raise InputError(f"sequence {name}: {error}") from None
    found = {name: typed(cells) for name, cells in pd.DataFrame(rows).items() if name != "id"}
    return replace(store, table=store.table.assign(**found))


def _fit_for_model(
    store: SequenceStore, data: Data, schema: Schema, scratch: str, engine: Engine
) -> SequenceStore:
    """An existing store as the model needs it."""
    if len(store.schema.channels) == len(schema.channels):
        data = data.model_copy(update={"channels": ()})
    if not data.channels:
        # A store with no layout may yet hold keypoints and their confidences.
        if store.schema.skeleton or not (schema.skeleton and schema.skeleton.confidence):
            try:
                alignment(store.schema, schema)
            except InputError as error:
                raise InputError(f"{store.url}: {error}, unlike the model") from None
        data = data.model_copy(update={"skeleton": schema.skeleton})
    treatment = _remaining(store, data)
    return _treated(store, treatment, scratch, engine, (schema, "the model"))


def _remaining(store: SequenceStore, data: Data) -> Treatment:
    """What `data` asks for that the store has not had already."""
    held, asked = store.origin, Treatment.of(data, store.schema.kind)
    cut = asked.windows.model_dump(mode="json") if asked.windows else None
    if held.get("windows"):
        if cut not in (None, held["windows"]) or asked.rate not in (None, held.get("rate")):
            raise InputError(f"{store.url} is already cut another way: {held['windows']}")
        asked = replace(asked, windows=None, rate=None)
    elif cut and (held.get("timed") or store.counts.get(EMPTY_FRAMES)):
        raise InputError(
            f"{store.url} keeps neither time stamps nor dropped frames, so windows could cross "
            "gaps; cut them from the files, with `source` or at ingest"
        )
    elif not cut and asked.rate and held.get("timed") and not held.get("rate"):
        raise InputError(f"{store.url} keeps no time stamps; set the rate when you ingest it")
    rate = asked.rate or held.get("rate")
    if not asked.windows and (not held.get("rate") or rate == held["rate"]):
        rate = None
    codes = tuple(code for code in asked.codes if code not in held.get("missing", ()))
    return replace(asked, rate=rate, codes=codes)


def _treated(
    store: SequenceStore,
    treatment: Treatment,
    cache: str,
    engine: Engine,
    expected: tuple[Schema, str] | None,
) -> SequenceStore:
    """The store after `treatment`: itself if no value would change, or else a cached copy."""
    schema = store.schema
    if treatment.skeleton == schema.skeleton and not treatment.channels:
        treatment = replace(treatment, skeleton=None)
    if (
        treatment.skeleton
        and schema.skeleton
        and not (treatment.channels or is_tracked(treatment.skeleton))
    ):
        frame = (len(schema.skeleton.joints), schema.skeleton.dimensions)
        names = schema.channels if is_named(schema) else None
        # One layout in place of another changes no value.
        schema = schema_of("series", frame, names, treatment.skeleton)
        store, treatment = replace(store, schema=schema), replace(treatment, skeleton=None)
    idle = treatment == Treatment(treatment.kind, label=treatment.label)
    if idle and not (expected and alignment(schema, expected[0])):
        return replace(store, schema=expected[0]) if expected else store
    rows = (store.checksums, store.table.astype(str).to_dict("list"), store.counts)
    key = (rows, schema, store.origin, vars(treatment), expected)

    def build(draft: Draft) -> SequenceStore:
        return rewritten(draft, store, treatment, engine, expected)

    return _cached(cache, key, build)


def _evident_format(inputs: Sequence[str], schema: Schema) -> str:
    """The format of files for a model that was trained on arrays."""
    if schema.kind == "image":
        return next(name for name in readers.FORMATS if readers.reader_class(name).kind == "image")
    with local_copies(inputs) as copies:
        places = [Path(place) for copy in copies for place in expand(copy)]
        names = {path.name.lower() for place in places for path in (place, *place.rglob("*"))}
    fitting = [
        format
        for format in _SELF_DESCRIBING
        if any(
            fnmatch(name, pattern.lower())
            for pattern in readers.reader_class(format).patterns
            for name in names
        )
    ]
    if len(fitting) != 1:
        raise InputError(
            f"{some(inputs)}: not a sequence store, and the model was not trained on files; "
            "say how to read them, as in --set format=table"
        )
    return fitting[0]
