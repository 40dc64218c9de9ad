"""The kernel tensor while it stays in Zarr: each operation is a task on every block."""

import uuid
from dataclasses import dataclass
from functools import partial

import numpy as np

from dasksice.learning.kernels import BaseKernel
from dasksice.learning.tensor import MemoryTensor, Terms, assemble
from dasksice.pipeline.distances import Tile
from dasksice.pipeline.workspace import MEMO_BYTES, Workspace
from dasksice.store import files
from dasksice.store.blocks import Block


@dataclass(frozen=True, eq=False)
class StoredTensor:
    """The `base` kernel of the distances in `tiles`."""

    space: Workspace
    tiles: list[Tile]
    terms: Terms
    base: BaseKernel

    @property
    def shape(self) -> tuple[int, int]:
        last = self.tiles[-1].span
        return last.rows.stop, last.columns.stop

    @property
    def nbytes(self) -> int:
        """What it takes in memory."""
        spans = (tile.span for tile in self.tiles)
        cells = sum((r.stop - r.start) * (c.stop - c.start) for r, c, _ in spans)
        return 4 * len(self.terms) * cells

    def contract(self, weights: np.ndarray) -> np.ndarray:
        task = partial(_contract, self.terms, self.base, weights)
        blocks = self.space.engine.map("contract-tensor", task, self.tiles, announce=False)
        return assemble(self.shape, zip((tile.span for tile in self.tiles), blocks, strict=True))

    def gradient(self, sensitivity: np.ndarray) -> np.ndarray:
        # Through the cache: data sent to a worker would be lost with it.
        scratch = self.space.cache.family("weights", "sensitivities", uuid.uuid4().hex)

        def shipped(tile: Tile) -> tuple[Tile, Block]:
            block = scratch.block(tile.span.rows.start, tile.span.columns.start)
            block.write(sensitivity[tile.span.rows, tile.span.columns] * (1 + tile.span.mirrored))
            return tile, block

        try:
            work = list(self.space.spread(shipped, self.tiles))
            task = partial(_gradient, self.terms, self.base)
            return np.sum(
                self.space.engine.map("tensor-gradient", task, work, announce=False), axis=0
            )
        finally:
            files.remove(scratch.url)

    def on_driver(self, reused: bool) -> "MemoryTensor | StoredTensor":
        """Loaded, unless it is too large to keep for later and is only passed over once."""
        if not reused and self.nbytes > MEMO_BYTES:
            return self
        layout = [(t.block, t.transposed, _key(t.rows), _key(t.columns)) for t in self.tiles]
        return self.space.memo((self.terms, self.base, *layout), self._load, self.nbytes)

    def _load(self) -> MemoryTensor:
        folded = self.space.spread(lambda tile: self.terms.fold(tile.read(), self.base), self.tiles)
        blocks = list(zip((tile.span for tile in self.tiles), folded, strict=True))
        return MemoryTensor(self.terms, self.shape, blocks, self.space.spread)


def _key(kept: np.ndarray | None) -> bytes | None:
    return None if kept is None else kept.tobytes()


def _contract(terms: Terms, base: BaseKernel, weights: np.ndarray, tile: Tile) -> np.ndarray:
    return terms.contract(terms.fold(tile.read(), base), weights)


def _gradient(terms: Terms, base: BaseKernel, work: tuple[Tile, Block]) -> np.ndarray:
    tile, sensitivity = work
    return terms.gradient(terms.fold(tile.read(), base), sensitivity.read())
