"""Spatial pyramids: an image pooled over each cell of several grids."""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from dasksice.features.local import Block
from dasksice.numerics.pooling import Pool

_Side = Annotated[int, Field(ge=1, le=8)]
# Each layer is a grid of so many cells a side, or of (rows, columns).
Pyramid = Annotated[tuple[_Side | tuple[_Side, _Side], ...], Field(min_length=1, max_length=8)]


def cell_weights(pyramid: Pyramid) -> np.ndarray:
    """A weight a cell. Their squares sum to 1, and to the same in every layer."""
    cells = np.array([rows * columns for rows, columns in _grids(pyramid)])
    return (len(cells) * cells.repeat(cells)) ** -0.5


def pool_cells(
    blocks: Iterable[Block], pyramid: Pyramid, start: Callable[[], Pool]
) -> list[Pool | None]:
    """Each cell's pool of the vectors that lie in it, or None for a cell that got none."""
    pools: list[Pool | None] = [None] * len(cell_weights(pyramid))
    for block in blocks:
        for cell, vectors in _by_cell(block, pyramid):
            pool = pools[cell] = pools[cell] or start()
            pool.add(vectors)
    return pools


def _by_cell(block: Block, pyramid: Pyramid) -> Iterator[tuple[int, np.ndarray]]:
    first = 0
    for rows, columns in _grids(pyramid):
        if rows * columns == 1:
            yield first, block.vectors
        else:
            cells = (block.positions * (rows, columns)).astype(int) @ (columns, 1)
            yield from ((first + cell, block.vectors[cells == cell]) for cell in np.unique(cells))
        first += rows * columns


def _grids(pyramid: Pyramid) -> list[tuple[int, int]]:
    return [(layer, layer) if isinstance(layer, int) else layer for layer in pyramid]
