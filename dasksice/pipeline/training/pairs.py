"""One-vs-one SVMs on workers, for a kernel too large for the driver.

The examples are put in class order. A band is a run of whole classes, and one task settles the
duels between two bands, or within one, from the kernel blocks of those bands alone.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np

from dasksice.learning.machine import Machine
from dasksice.learning.problem import Problem
from dasksice.learning.svm import train_svms
from dasksice.learning.tensor import Span, assemble
from dasksice.learning.validation import held_out_scores
from dasksice.pipeline.training.contracted import contracted_kernel
from dasksice.pipeline.training.weighted import LearnedKernel
from dasksice.store.blocks import Block
from dasksice.store.cache import Family

# From a duel's kernel and problem, a few numbers for each of its rows, as (numbers, rows).
Settle = Callable[[np.ndarray, Problem], np.ndarray]


class PairTraining(NamedTuple):
    """`accuracy` is the share of held-out rows that won every duel of their class."""

    machine: Machine
    cost: float
    accuracy: float


@dataclass(frozen=True)
class _Match:
    """`columns` holds the label, importance and fold of all the examples, in class order."""

    ours: range
    theirs: range
    tiles: list[tuple[Span, Block]]
    columns: Block

    @property
    def positions(self) -> np.ndarray:
        return np.union1d(self.ours, self.theirs)

    def duels(self, labels: np.ndarray) -> Iterator[tuple[int, int, np.ndarray]]:
        """Each pair of classes, with the places of its rows among `positions`."""
        own = labels[self.positions]
        for first in np.unique(labels[self.ours]):
            for second in np.unique(labels[self.theirs]):
                if first < second:
                    yield first, second, np.flatnonzero((own == first) | (own == second))


def train_pairs(learned: LearnedKernel) -> PairTraining:
    """Choose C by cross-validation on the workers, and train there with it."""
    training = learned.training
    space, costs = training.space, training.study.settings.C
    examples, problem = training.examples(training.rows), training.problem(training.rows)
    family = space.cache.family("svm", "class pairs", learned.inputs)
    order = np.argsort(problem.labels, kind="stable")
    labels = problem.labels[order]
    columns = np.array([problem.labels, problem.importance, problem.folds])[:, order]
    matches = list(_matches(learned, examples[order], columns, family))

    def settled(
        stage: str, settle: partial[np.ndarray]
    ) -> Iterator[tuple[int, int, np.ndarray, np.ndarray]]:
        """Each duel's classes, its examples, and what `settle` found for them."""
        work = [
            (
                match,
                family.block(
                    stage, settle.args, match.columns.name, [t.name for _, t in match.tiles]
                ),
            )
            for match in matches
        ]
        space.engine.map(
            stage, partial(_play, settle), space.unfinished(work, lambda item: item[1:])
        )
        for match, block in work:
            found, members, start = block.read(), order[match.positions], 0
            for first, second, rows in match.duels(labels):
                yield first, second, members[rows], found[:, start : (start := start + len(rows))]

    with space.engine.timed("svm"):
        won = np.ones((len(costs), len(examples)), bool)
        for _, _, rows, margins in settled("validate-pairs", partial(_margins, costs)):
            won[:, rows] &= margins > 0
        importance = problem.importance[problem.scored]
        accuracies = won[:, problem.scored] @ importance / importance.sum()
        cost = costs[accuracies.round(12).argmax()]

        duals = np.zeros((len(examples), problem.classes))
        intercepts = np.zeros((problem.classes, problem.classes))
        for first, second, rows, (dual, offset) in settled("train-pairs", partial(_duals, cost)):
            duals[rows, first + second - problem.labels[rows]] = dual
            intercepts[first, second], intercepts[second, first] = offset[0], -offset[0]
    return PairTraining(Machine(problem.labels, duals, intercepts), cost, float(accuracies.max()))


def _play(settle: Settle, work: tuple[_Match, Block]) -> None:
    match, target = work
    if target.is_finished():
        return
    columns, size = match.columns.read(), len(match.positions)
    labels, importance, folds = columns[:, match.positions]
    kernel = assemble((size, size), ((span, block.read()) for span, block in match.tiles))
    found = []
    for _, second, rows in match.duels(columns[0]):
        own = kernel if len(rows) == size else kernel[np.ix_(rows, rows)]
        sides = (labels[rows] == second).astype(np.int64)
        found.append(settle(own, Problem(sides, importance[rows], folds[rows])))
    target.write(np.concatenate(found, axis=1))


def _margins(costs: Sequence[float], kernel: np.ndarray, duel: Problem) -> np.ndarray:
    """Each row's held-out margin in favour of its own class, for each C."""
    return held_out_scores(kernel, duel, costs)[:, np.arange(len(kernel)), duel.labels]


def _duals(cost: float, kernel: np.ndarray, duel: Problem) -> np.ndarray:
    """Each row's dual coefficient, above the duel's intercept."""
    machine = train_svms(kernel, duel, cost)
    return np.array([machine.duals.sum(axis=1), np.full(len(kernel), machine.intercepts[0, 1])])


def _matches(
    learned: LearnedKernel, examples: np.ndarray, columns: np.ndarray, family: Family
) -> Iterator[_Match]:
    labels, size = columns[0].astype(np.int64), learned.block_rows(len(examples))
    if not (stored := family.block(columns)).is_finished():
        stored.write(columns)
    runs: list[np.ndarray] = []
    runs_of: dict[range, range] = {}
    for band in _bands(labels, size):
        pieces = np.array_split(examples[band], -(-len(band) // size))
        runs_of[band] = range(len(runs), len(runs) + len(pieces))
        runs += pieces
    tiles = contracted_kernel(learned, runs)

    for ours, theirs in combinations_with_replacement(runs_of, 2):
        if labels[ours[0]] == labels[theirs[-1]]:
            continue
        numbers = sorted({*runs_of[ours], *runs_of[theirs]})
        edges = np.cumsum([0] + [len(runs[number]) for number in numbers]).tolist()
        spans = dict(zip(numbers, (slice(*edge) for edge in pairwise(edges)), strict=True))
        placed = [
            (Span(spans[left], spans[right], left < right), tiles[left, right])
            for left, right in combinations_with_replacement(numbers, 2)
        ]
        yield _Match(ours, theirs, placed, stored)


def _bands(labels: np.ndarray, size: int) -> Iterator[range]:
    """Runs of as many whole classes as fit in `size`, or else of one."""
    ends, start = np.bincount(labels).cumsum().tolist(), 0
    for end, next_end in zip(ends, [*ends[1:], np.inf], strict=True):
        if next_end - start > size:
            yield range(start, end)
            start = end
