"""Descriptor vectors of chosen examples at chosen levels, in the blocks that kernels multiply."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from dasksice.pipeline.extract import Extraction, example_keys
from dasksice.pipeline.workspace import Workspace
from dasksice.store.blocks import Block
from dasksice.store.cache import Family


class Removal(NamedTuple):
    """A (rows, terms) design matrix, and each term's (levels, terms, length) effect."""

    design: np.ndarray
    effects: Block


@dataclass(frozen=True, eq=False)
class Vectors:
    """Where some examples' vectors lie. NumPy reads them as (levels, rows, length)."""

    blocks: dict[int, Block]
    places: np.ndarray
    shape: tuple[int, int]
    levels: np.ndarray
    removal: Removal | None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        vectors = np.empty((len(self.levels), len(self.places), self.shape[1]), np.float32)
        levels = slice(None) if len(self.levels) == self.shape[0] else self.levels
        order = np.lexsort((self.places["row"], self.places["block"]))
        for positions in np.split(order, np.flatnonzero(np.diff(self.places["block"][order])) + 1):
            places = self.places[positions]
            block = self.blocks[places["block"][0]]
            rows = block.read_rows(places["row"], places["checksum"], self.shape)
            for position, row in zip(positions, rows, strict=True):
                vectors[:, position] = row[levels]
        if self.removal is not None:
            vectors -= self.removal.design @ self.removal.effects.read()[levels]
        return vectors


@dataclass(frozen=True, eq=False)
class Source:
    """A descriptor's vectors as the kernel sees them: less the effects of confounds, if asked."""

    extraction: Extraction
    removal: Removal | None = None

    @property
    def space(self) -> Workspace:
        return self.extraction.space

    @property
    def levels(self) -> np.ndarray:
        return np.arange(self.extraction.shape[0])

    def inputs(self, examples: np.ndarray) -> tuple[Any, ...]:
        """All that these examples' vectors depend on."""
        removal = self._removal(examples)
        effects = removal and (removal.design, removal.effects.name)
        return self.extraction.family.key, example_keys(self.extraction.store, examples), effects

    def vectors(self, runs: Sequence[np.ndarray], levels: np.ndarray) -> list[Vectors]:
        """One for each run of examples. They are extracted now if need be, but not read."""
        if not runs:
            return []
        located = self.extraction.locate(np.concatenate(runs))
        blocks, shape = self.extraction.catalogue.blocks, self.extraction.shape
        pieces = np.split(located, np.cumsum([len(run) for run in runs])[:-1])
        return [
            Vectors(
                {n: blocks[n] for n in places["block"].tolist()}, places, shape, levels, removal
            )
            for places, removal in zip(pieces, map(self._removal, runs), strict=True)
        ]

    def mix(
        self,
        runs: Sequence[np.ndarray],
        levels: np.ndarray,
        batches: Sequence[np.ndarray],
        family: Family,
    ) -> list[Block]:
        """For each batch of (mixtures, examples) shares, the (levels, mixtures, length) sums."""
        inputs, stored = self.inputs(np.concatenate(runs)), self.space.cache.family("gather", "mix")
        targets = [family.block(inputs, levels, shares) for shares in batches]
        work = []
        for shares, target in zip(batches, targets, strict=True):
            if not target.is_finished():
                block = stored.block(shares)
                block.write(shares)
                work.append((block, target))
        if work:
            self.space.engine.map("mix-vectors", partial(_mix, self.vectors(runs, levels)), work)
        return targets

    def _removal(self, examples: np.ndarray) -> Removal | None:
        if self.removal is None:
            return None
        return self.removal._replace(
            design=self.removal.design[examples % len(self.removal.design)]
        )


@dataclass(frozen=True, eq=False)
class Stack:
    """Runs of examples, each gathered into one block, because kernel tasks read them many times."""

    source: Source
    runs: Sequence[np.ndarray]
    levels: np.ndarray
    family: Family

    @classmethod
    def of(cls, source: Source, runs: Sequence[np.ndarray], levels: np.ndarray) -> "Stack":
        extraction = source.extraction
        about = extraction.descriptor.kind
        return cls(
            source, runs, levels, source.space.cache.family("gather", about, extraction.family.key)
        )

    @cached_property
    def blocks(self) -> list[Block]:
        return [self.family.block(self.source.inputs(run), self.levels) for run in self.runs]

    def build(self) -> list[Block]:
        space, numbers = self.source.space, range(len(self.runs))
        absent = space.unfinished(numbers, lambda number: [self.blocks[number]])
        vectors = self.source.vectors([self.runs[number] for number in absent], self.levels)
        work = [(self.blocks[number], one) for number, one in zip(absent, vectors, strict=True)]
        with space.engine.timed("gather"):
            space.engine.map("gather-vectors", _gather, work)
        return self.blocks


def cut(examples: np.ndarray, rows: int) -> list[np.ndarray]:
    """Runs of `rows` examples, the last shorter; appending examples changes only the last."""
    return [examples[start : start + rows] for start in range(0, len(examples), rows)]


def _gather(work: tuple[Block, Vectors]) -> None:
    block, vectors = work
    if not block.is_finished():
        block.write(np.asarray(vectors))


def _mix(pieces: Sequence[Vectors], work: tuple[Block, Block]) -> None:
    shares, target = work
    columns = np.split(
        shares.read(), np.cumsum([len(piece.places) for piece in pieces])[:-1], axis=1
    )
    mixed = sum(part @ np.asarray(piece) for part, piece in zip(columns, pieces, strict=True))
    target.write(np.asarray(mixed, np.float32))
