"""One-vs-one SVMs on workers, for a kernel too large for the driver.

The kernel is contracted as it is made and stays in Zarr, ordered by class. A band is a run of whole
classes, and one task trains the duels between two bands from the blocks of those two alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np

from dasksice.learning.kernels import WeightedKernel
from dasksice.learning.machine import Machine
from dasksice.learning.problem import Problem
from dasksice.learning.svm import train_svms
from dasksice.learning.tensor import Span, assemble
from dasksice.learning.validation import held_out_scores
from dasksice.numerics.distances import Points
from dasksice.pipeline.training.weighted import LearnedKernel
from dasksice.pipeline.vectors import Stack
from dasksice.store.blocks import Block


@dataclass(frozen=True, eq=False)
class _Match:
    """The duels between two bands, or within one, over the examples at `positions`."""

    positions: np.ndarray
    problem: Problem
    duels: list[tuple[int, int]]
    tiles: list[tuple[Span, Block]]

    @property
    def inputs(self) -> tuple[object, ...]:
        names = [block.name for _, block in self.tiles]
        return names, self.duels, self.problem.labels, self.problem.importance, self.problem.folds

    def each_duel(self) -> Iterator[tuple[np.ndarray, Problem]]:
        size, whole = len(self.positions), self.problem
        kernel = assemble((size, size), ((span, block.read()) for span, block in self.tiles))
        for duel in self.duels:
            rows = np.flatnonzero(np.isin(whole.labels, duel))
            sides = (whole.labels[rows] == duel[1]).astype(np.int64)
            own = kernel if len(rows) == size else kernel[np.ix_(rows, rows)]
            yield own, Problem(sides, whole.importance[rows], whole.folds[rows])

    def each_result(
        self, joined: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each duel's positions, their rivals, and their share of results joined on the last axis."""
        start, labels = 0, self.problem.labels
        for duel in self.duels:
            rows = np.flatnonzero(np.isin(labels, duel))
            share = joined[..., start : (start := start + len(rows))]
            yield self.positions[rows], sum(duel) - labels[rows], share


class PairTraining(NamedTuple):
    """`accuracy` is the share of held-out rows that won every duel of their class."""

    machine: Machine
    cost: float
    accuracy: float


def train_pairs(learned: LearnedKernel, examples: np.ndarray, problem: Problem) -> PairTraining:
    """Choose C by cross-validation on the workers, and train there with it."""
    space, costs = learned.training.space, learned.training.study.settings.C
    matches = list(_matches(learned, examples, problem))
    family = space.cache.family("svm", "class pairs", learned.inputs)

    def run(stage: str, task: partial[None]) -> list[Block]:
        work = [(match, family.block(stage, task.args, match.inputs)) for match in matches]
        space.engine.map(stage, task, space.unfinished(work, lambda item: item[1:]))
        return [block for _, block in work]

    with space.engine.timed("svm"):
        won = np.ones((len(costs), len(examples)), bool)
        for match, block in zip(
            matches, run("validate-pairs", partial(_validate, costs)), strict=True
        ):
            for positions, _, margins in match.each_result(block.read()):
                won[:, positions] &= margins > 0
        importance = problem.importance[problem.scored]
        accuracies = won[:, problem.scored] @ importance / importance.sum()
        cost = costs[accuracies.round(12).argmax()]

        duals, intercepts = (
            np.zeros((len(examples), problem.classes)),
            np.zeros((problem.classes,) * 2),
        )
        for match, block in zip(matches, run("train-pairs", partial(_train, cost)), strict=True):
            joined = block.read()
            for duel, (positions, rivals, share) in zip(
                match.duels, match.each_result(joined), strict=True
            ):
                duals[positions, rivals], intercepts[duel] = share[0], share[1, 0]
    machine = Machine(problem.labels, duals, intercepts - intercepts.T)
    return PairTraining(machine, cost, float(accuracies.max()))


def _validate(costs: Sequence[float], work: tuple[_Match, Block]) -> None:
    """Store each row's held-out margin in favour of its own class."""
    match, target = work
    margins = [
        held_out_scores(kernel, duel, costs)[:, np.arange(len(kernel)), duel.labels]
        for kernel, duel in match.each_duel()
    ]
    target.write(np.concatenate(margins, axis=1))


def _train(cost: float, work: tuple[_Match, Block]) -> None:
    """Store each row's dual coefficient above its duel's intercept."""
    match, target = work
    results = []
    for kernel, duel in match.each_duel():
        machine = train_svms(kernel, duel, cost)
        results.append([machine.duals.sum(axis=1), np.full(len(kernel), machine.intercepts[0, 1])])
    target.write(np.concatenate(results, axis=1))


def _matches(learned: LearnedKernel, examples: np.ndarray, problem: Problem) -> Iterator[_Match]:
    runs: list[np.ndarray] = []
    bands: list[range] = []
    size = learned.block_rows(len(examples))
    for band in _bands(problem.labels, size):
        pieces = np.array_split(band, -(-len(band) // size))
        bands.append(range(len(runs), len(runs) + len(pieces)))
        runs += pieces
    tiles = _contracted_kernel(learned, [examples[run] for run in runs])

    for ours, theirs in combinations_with_replacement(bands, 2):
        numbers = sorted({*ours, *theirs})
        positions = np.concatenate([runs[number] for number in numbers])
        edges = np.cumsum([0] + [len(runs[number]) for number in numbers]).tolist()
        spans = {
            number: slice(*edge) for number, edge in zip(numbers, pairwise(edges), strict=True)
        }
        labels = problem.labels[positions]
        last_of_ours = problem.labels[runs[ours[-1]][-1]]
        duels = [
            (first, second)
            for first, second in combinations(np.unique(labels).tolist(), 2)
            if ours == theirs or first <= last_of_ours < second
        ]
        placed = [
            (Span(spans[left], spans[right], left < right), tiles[left, right])
            for left, right in combinations_with_replacement(numbers, 2)
        ]
        if duels:
            own = Problem(labels, problem.importance[positions], problem.folds[positions])
            yield _Match(positions, own, duels, placed)


def _bands(labels: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """Positions in class order, in runs of as many whole classes as fit in `size`, or else one."""
    order, start = np.argsort(labels, kind="stable"), 0
    ends = np.bincount(labels).cumsum()
    for end, next_end in zip(ends, [*ends[1:], np.inf], strict=True):
        if next_end - start > size:
            yield order[start:end]
            start = end


def _contracted_kernel(
    learned: LearnedKernel, runs: list[np.ndarray]
) -> dict[tuple[int, int], Block]:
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
