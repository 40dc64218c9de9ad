"""The bag stage: every sequence's descriptor, computed once and kept in the cache.

An example is a row of the store or, for row r of N, its mirror image N + r. Results are found by
the content of the sequence, so they outlive reordering, filtering and appending.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dasksice.descriptors.base import Descriptor, Fitted
from dasksice.errors import InputError
from dasksice.features.body import mirror
from dasksice.features.schema import Schema
from dasksice.learning.folds import stratified_sample
from dasksice.pipeline.workspace import Workspace
from dasksice.store import files
from dasksice.store.blocks import Block, Blocks
from dasksice.store.cache import Family
from dasksice.store.fingerprints import checksum
from dasksice.store.parts import Rows, sizes
from dasksice.store.sequences import SequenceStore

BLOCK_BYTES = 2**23
BLOCK_ROWS = 256
SAMPLE_ROWS = 256
_SAMPLE_VALUES = 2**26
_MIRRORED = np.uint64(0x9E3779B97F4A7C15)

# Where one example's vectors lie. `block` counts in the catalogue's list.
PLACE = np.dtype([("block", "i8"), ("row", "i8"), ("checksum", "u8")])


def example_keys(store: SequenceStore, examples: np.ndarray) -> np.ndarray:
    """A hash of each example's content."""
    keys = store.checksums[examples % len(store)]
    return np.where(examples < len(store), keys, keys ^ _MIRRORED)


def sample_of(store: SequenceStore, rows: np.ndarray) -> Rows:
    """A few of `rows`, drawn and ordered by their content alone."""
    affordable = int(_SAMPLE_VALUES / sizes(store.entries[rows]).mean())
    count = int(np.clip(affordable, 8, SAMPLE_ROWS))
    lots = store.lots(rows)
    chosen = stratified_sample(np.zeros_like(rows), lots, count)
    return store.rows(rows[chosen[np.argsort(lots[chosen])]])


def identity(descriptor: Descriptor, schema: Schema) -> tuple[Any, ...]:
    """All that decides a descriptor's vectors, apart from what it learns."""
    return descriptor.model_dump(mode="json", exclude={"kernel"}), descriptor.version, schema


def learn(
    space: Workspace, store: SequenceStore, descriptor: Descriptor, train: np.ndarray
) -> Fitted:
    """What `descriptor` learns from a sample of the training rows, left in the cache."""
    if not descriptor.learns(store.schema):
        return {}
    sample = sample_of(store, train)
    recipe = (*identity(descriptor, store.schema), sample.entries["checksum"])
    family = space.cache.family("learn", descriptor.kind, *recipe)
    record = family.block()

    def stored() -> Blocks | None:
        names = (record.notes() or {}).get("names")
        arrays = {name: family.block(name) for name in names or ()}
        whole = names is not None and all(block.is_finished() for block in arrays.values())
        return Blocks(arrays) if whole else None

    if stored() is None:
        with space.engine.timed("extract"):
            task = partial(_learn, descriptor, store.schema, family)
            space.engine.map(f"learn-{descriptor.kind}", task, [sample])
    return stored() or {}


def _learn(descriptor: Descriptor, schema: Schema, family: Family, sample: Rows) -> None:
    fitted = descriptor.fit(sample.read(), schema)
    for name, array in fitted.items():
        family.block(name).write(array)
    family.block().write(np.zeros(1), {"names": list(fitted)})


class Catalogue:
    """The examples that a family's finished blocks hold."""

    def __init__(self, family: Family) -> None:
        self.family = family
        self.blocks: list[Block] = []
        self.diagnostics: list[str] = []
        self._keys, self._places = pd.Index([], np.uint64), np.zeros(0, PLACE)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The place of each key, with -1 for the block of one that is absent."""
        return np.append(self._places, np.array((-1, 0, 0), PLACE))[self._keys.get_indexer(keys)]

    def refresh(self, space: Workspace) -> None:
        known = {block.name for block in self.blocks}
        names = [name for name in files.children(self.family.url) if name not in known]
        found = [Block(f"{self.family.url}/{name}") for name in names if "." not in name]
        keys, places = [self._keys.to_numpy()], [self._places]
        for block, notes in zip(found, space.spread(_notes_if_whole, found), strict=True):
            if notes is not None:
                rows = [(len(self.blocks), *place) for place in enumerate(notes["checksums"])]
                places.append(np.array(rows, PLACE))
                keys.append(np.array(notes["keys"], np.uint64))
                self.blocks.append(block)
                self.diagnostics = notes["diagnostics"]
        distinct, first = np.unique(np.concatenate(keys), return_index=True)
        self._keys, self._places = pd.Index(distinct), np.concatenate(places)[first]


def _notes_if_whole(block: Block) -> dict[str, Any] | None:
    notes = block.notes()
    if notes is not None and notes["diagnostics"] and not _diagnostics_of(block).is_finished():
        return None
    return notes


def _diagnostics_of(block: Block) -> Block:
    return Block(f"{block.url}.diagnostics")


class _Batch(NamedTuple):
    rows: Rows
    ids: list[str]
    mirrored: np.ndarray
    keys: np.ndarray


@dataclass(frozen=True, eq=False)
class Extraction:
    """One descriptor, with what it has learned, over one store."""

    space: Workspace
    store: SequenceStore
    descriptor: Descriptor
    fitted: Fitted

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self.descriptor.shape(self.store.schema)

    @cached_property
    def family(self) -> Family:
        about = f"{self.descriptor.kind}, {self.shape[0]} x {self.shape[1]:,}"
        recipe = (*identity(self.descriptor, self.store.schema), dict(self.fitted))
        return self.space.cache.family("extract", about, *recipe)

    @cached_property
    def catalogue(self) -> Catalogue:
        return self.space.memo(self.family, partial(Catalogue, self.family))

    def locate(self, examples: np.ndarray) -> np.ndarray:
        """The places of these examples' vectors, after computing those that are not yet there."""
        keys = example_keys(self.store, examples)
        with self.space.engine.timed("extract"):
            if len(self._absent(keys)):
                self.catalogue.refresh(self.space)
            if len(absent := self._absent(keys)):
                self.space.require_disk(self.family, 4 * len(absent) * math.prod(self.shape))
                task = partial(
                    _extract, self.descriptor, self.store.schema, self.fitted, self.family
                )
                batches = list(self._batches(np.sort(examples[absent])))
                self.space.engine.map(f"extract-{self.descriptor.kind}", task, batches)
                self.catalogue.refresh(self.space)
            if len(self._absent(keys)):
                raise InputError(f"what the workers wrote to {self.family.url} is not there")
            return self.catalogue.find(keys)

    def diagnostics(self, examples: np.ndarray) -> Mapping[str, np.ndarray]:
        """Each diagnostic as (examples, levels)."""
        places = self.locate(examples)
        names = self.catalogue.diagnostics
        values = np.zeros((len(names), len(examples), self.shape[0]), np.float32)
        for number, positions in (
            pd.Series(places["block"]).groupby(places["block"]).indices.items()
        ):
            if names:
                stored = _diagnostics_of(self.catalogue.blocks[number]).read()
                values[:, positions] = stored[:, places["row"][positions]]
        return dict(zip(names, values, strict=True))

    def _absent(self, keys: np.ndarray) -> np.ndarray:
        """The position of one example for each content that the catalogue lacks."""
        first = np.unique(keys, return_index=True)[1]
        return first[self.catalogue.find(keys[first])["block"] < 0]

    def _batches(self, examples: np.ndarray) -> Iterator[_Batch]:
        rows, ids = examples % len(self.store), self.store.table["id"].to_numpy()
        load = 4 * (sizes(self.store.entries[rows]) + self.shape[0] * self.shape[1])
        load = np.maximum(load, BLOCK_BYTES // BLOCK_ROWS).cumsum()
        # A whole number of rounds, so that no worker idles while the last task runs.
        threads = self.space.capacity.threads
        count = threads * -(-load[-1] // (BLOCK_BYTES * threads))
        cuts = np.flatnonzero(np.diff((load - 1) * count // load[-1])) + 1
        for batch, source in zip(np.split(examples, cuts), np.split(rows, cuts), strict=True):
            keys = example_keys(self.store, batch)
            yield _Batch(self.store.rows(source), ids[source].tolist(), batch != source, keys)


def _extract(
    descriptor: Descriptor, schema: Schema, fitted: Fitted, family: Family, batch: _Batch
) -> None:
    block = family.block(batch.keys)
    if _notes_if_whole(block) is not None:  # Dask repeats a task when its worker dies.
        return
    fitted, notes = dict(fitted), []
    vectors = np.empty((len(batch.keys), *descriptor.shape(schema)), np.float32)
    for position, sequence in enumerate(batch.rows.read()):
        if batch.mirrored[position] and schema.skeleton is not None:
            sequence = mirror(sequence, schema.skeleton)
        try:
            vectors[position], diagnostics = descriptor.transform(sequence, schema, fitted)
            if not np.isfinite(vectors[position].sum()):
                raise InputError(f"its {descriptor.kind} descriptor is not finite")
        except InputError as error:
            raise InputError(f"{batch.ids[position]}: {error}") from None
        notes.append(diagnostics)
    names = list(notes[0])
    if names:
        table = [[note[name] for note in notes] for name in names]
        _diagnostics_of(block).write(np.array(table, np.float32))
    checksums = [checksum(row) for row in vectors]
    block.write(
        vectors, {"keys": batch.keys.tolist(), "checksums": checksums, "diagnostics": names}
    )
