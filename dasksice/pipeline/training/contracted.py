"""The learned kernel of many examples, contracted as each block is made, and left in Zarr."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from dasksice.learning.kernels import WeightedKernel
from dasksice.numerics.distances import Points
from dasksice.pipeline.training.weighted import LearnedKernel
from dasksice.pipeline.vectors import Stack
from dasksice.store.blocks import Block


def contracted_kernel(
    learned: LearnedKernel, runs: Sequence[np.ndarray]
) -> dict[tuple[int, int], Block]:
    """The block between every two runs of examples, on or above the diagonal."""
    space = learned.training.space
    stacks = [Stack.of(source, runs, kernel.levels) for source, kernel in learned.terms]
    sides = list(zip(*(stack.blocks for stack in stacks), strict=True))
    family = space.cache.family("kernel", "contracted", learned.inputs)
    tiles = {
        (left, right): family.block([block.name for block in (*sides[left], *sides[right])])
        for left, right in combinations_with_replacement(range(len(runs)), 2)
    }
    with space.engine.timed("kernel"):
        absent = space.unfinished(list(tiles), lambda pair: [tiles[pair]])
        space.require_disk(family, 4 * sum(len(runs[a]) * len(runs[b]) for a, b in absent))
        for stack in stacks if absent else ():
            stack.build()
        work = [(sides[left], sides[right], tiles[left, right]) for left, right in absent]
        task = partial(_contract, [term.kernel for term in learned.terms])
        space.engine.map("contracted-kernel", task, work)
    return tiles


def _contract(
    kernels: Sequence[WeightedKernel], work: tuple[Sequence[Block], Sequence[Block], Block]
) -> None:
    lefts, rights, target = work
    if target.is_finished():
        return
    tile = np.asarray(
        sum(
            kernel.between(left.read(), Points.of(right.read(), overwrite=True))
            for kernel, left, right in zip(kernels, lefts, rights, strict=True)
        )
    )
    target.write((tile + tile.T) / 2 if lefts == rights else tile)
