"""The blockwise stage: squared distances between all levels of all pairs of examples.

The kernel tensor is exp(-gamma D). It is D that is kept, so that every width can reuse it.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dasksice.learning.tensor import Span, Terms
from dasksice.numerics.distances import Points, squared_distances
from dasksice.pipeline.vectors import Stack
from dasksice.store.blocks import Block
from dasksice.store.cache import Family

if TYPE_CHECKING:
    import dask.array


class Tile(NamedTuple):
    """The part of one stored block that some rows and columns need. None takes all."""

    block: Block
    transposed: bool
    rows: np.ndarray | None
    columns: np.ndarray | None
    span: Span

    def read(self) -> np.ndarray:
        """(rows, columns, levels, levels or 1) distances."""
        stored = self.block.read()
        if self.transposed:
            stored = stored.transpose(2, 3, 0, 1) if stored.shape[2] > 1 else stored.swapaxes(1, 3)
        for axis, kept in ((1, self.rows), (3, self.columns)):
            stored = stored if kept is None else stored.take(kept, axis)
        return stored.transpose(1, 3, 0, 2)


@dataclass(frozen=True, eq=False)
class Distances:
    """Between the runs of a stack. Only blocks on or above the diagonal are ever computed."""

    stack: Stack
    terms: Terms

    @cached_property
    def family(self) -> Family:
        extraction = self.stack.source.extraction
        recipe = (extraction.family.key, self.terms.cross_level)
        return extraction.space.cache.family("kernel", extraction.descriptor.kind, *recipe)

    def array(self) -> "dask.array.Array":
        """The lazy (N, N, T, T) array, whose blocks are read from the cache or else put there.

        Where levels meet only themselves it is (N, N, T, 1).
        """
        import dask.array as da

        locations = np.empty(len(self.stack.runs), object)
        for number, block in enumerate(self.stack.blocks):
            locations[number] = block
        name = f"locate-vectors-{uuid.uuid4().hex}"
        blocks = da.from_array(locations, chunks=1, name=name, inline_array=True)
        sizes, levels = tuple(map(len, self.stack.runs)), self.terms.levels
        return da.blockwise(
            partial(_distances, self.family, self.terms.cross_level),
            "pqij",
            *(blocks, "p", blocks, "q"),
            new_axes={"i": levels, "j": levels if self.terms.cross_level else 1},
            adjust_chunks={"p": sizes, "q": sizes},
            meta=np.empty((0, 0, 0, 0), np.float32),
            align_arrays=False,
            token="kernel",
        )

    def tiles(self, rows: np.ndarray, columns: np.ndarray | None = None) -> list[Tile]:
        """The tiles of `rows` against `columns`, or the upper ones of `rows` against themselves.

        Both must be in the stack's order. Blocks that are not in the cache are computed now.
        """
        row_parts = self._parts(rows)
        column_parts = row_parts if columns is None else self._parts(columns)
        tiles, needed = [], {}
        for left, kept_rows, row_span in row_parts:
            for right, kept_columns, column_span in column_parts:
                if columns is not None or left <= right:
                    pair = (min(left, right), max(left, right))
                    block = _location(self.family, *(self.stack.blocks[n] for n in pair))
                    span = Span(row_span, column_span, columns is None and left < right)
                    tiles.append(Tile(block, left > right, kept_rows, kept_columns, span))
                    needed[pair] = block
        self._compute(needed)
        return tiles

    def mean(self, tiles: Sequence[Tile]) -> float:
        """The mean distance between the same levels of two different rows."""

        def total(tile: Tile) -> float:
            same_level = tile._replace(block=_same_level_of(tile.block)).read()
            return float(same_level.sum(dtype=np.float64)) * (1 + tile.span.mirrored)

        rows = tiles[-1].span.rows.stop
        return sum(self.stack.source.space.spread(total, tiles)) / max(rows * (rows - 1), 1)

    def _parts(self, examples: np.ndarray) -> list[tuple[int, np.ndarray | None, slice]]:
        parts, start = [], 0
        for number, run in enumerate(self.stack.runs):
            kept = np.flatnonzero(np.isin(run, examples, kind="table"))
            if len(kept):
                span = slice(start, start := start + len(kept))
                parts.append((number, None if len(kept) == len(run) else kept, span))
        return parts

    def _compute(self, needed: dict[tuple[int, int], Block]) -> None:
        space = self.stack.source.space
        with space.engine.timed("kernel"):
            absent = space.unfinished(list(needed), lambda pair: _outputs(needed[pair]))
            if not absent:
                return
            runs, terms = self.stack.runs, self.terms
            cells = sum(len(runs[left]) * len(runs[right]) for left, right in absent)
            space.require_disk(self.family, 4 * cells * terms.levels ** (1 + terms.cross_level))
            self.stack.build()
            meta = np.empty((0, 0, 0, 0), bool)
            stored = self.array().map_blocks(
                _forget, chunks=(1, 1, 1, 1), meta=meta, token="kernel-tensor"
            )
            keys = [(stored.name, *pair, 0, 0) for pair in absent]
            space.engine.compute("kernel-tensor", stored, keys)


def _location(family: Family, left: Block, right: Block) -> Block:
    return family.block(left.name, right.name)


def _same_level_of(block: Block) -> Block:
    """The mean over levels of a block's same-level distances, from which widths are set."""
    return Block(f"{block.url}.mean")


def _outputs(block: Block) -> tuple[Block, Block]:
    return block, _same_level_of(block)


def _distances(
    family: Family, cross_level: bool, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    block = _location(family, left.item(), right.item())
    if all(output.is_finished() for output in _outputs(block)):
        return block.read().transpose(1, 3, 0, 2)
    ours = Points.of(left.item().read(), overwrite=True)
    theirs = ours
    if right.item() != left.item():
        theirs = Points.of(right.item().read(), ours.origin, overwrite=True)
    levels = range(len(ours.vectors))
    if cross_level:
        distances = squared_distances(ours, theirs)
        same_level = [distances[level, :, level] for level in levels]
    else:
        alone = [slice(level, level + 1) for level in levels]
        distances = np.concatenate([squared_distances(ours.at(n), theirs.at(n)) for n in alone])
        same_level = list(distances[:, :, 0])
    _same_level_of(block).write(np.mean(same_level, axis=0)[None, :, None])
    block.write(distances)
    return distances.transpose(1, 3, 0, 2)


def _forget(distances: np.ndarray) -> np.ndarray:
    """The block is in the cache now, so neither the worker nor the driver need hold it."""
    return np.ones((1, 1, 1, 1), bool)
