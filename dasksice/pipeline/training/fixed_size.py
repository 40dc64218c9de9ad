"""The fixed-size classifier on Dask: landmarks from the sample, normal equations block by block."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from dasksice.learning import nystrom
from dasksice.learning.machine import LinearMachine
from dasksice.learning.model import Part, support_kernel
from dasksice.learning.problem import Problem
from dasksice.learning.validation import accuracy, calibrate
from dasksice.pipeline.extract import example_keys
from dasksice.pipeline.training.bench import Bench
from dasksice.pipeline.training.weighted import LearnedKernel
from dasksice.pipeline.vectors import Vectors, cut
from dasksice.store.blocks import Block
from dasksice.store.cache import Family

# A task's sums are as large for one block as for many.
_BLOCKS_A_TASK = 8


class FixedSizeTraining(NamedTuple):
    parts: list[Part]
    machine: LinearMachine
    cost: float
    accuracy: float
    temperature: float


class _Piece(NamedTuple):
    vectors: Sequence[Vectors]
    labels: np.ndarray
    importance: np.ndarray


def train_fixed_size(
    learned: LearnedKernel, sample: Bench, sample_kernel: np.ndarray, family: Family
) -> FixedSizeTraining:
    """The landmarks are written to `family`."""
    training = learned.training
    space, costs = training.space, training.study.settings.C
    examples, problem = training.examples(training.rows), training.problem(training.rows)
    with space.engine.timed("svm"):
        parts = _landmarks(learned, sample, sample_kernel, family)
        own_kernel = support_kernel(parts, [part.support[0] for part in parts])
        to_features = nystrom.feature_map(own_kernel)
        by_fold = _sums_by_fold(learned, parts, to_features, examples, problem)
        cost = min(costs, key=partial(nystrom.held_out_error, by_fold, problem.classes))
        total = np.sum(by_fold, axis=0)

        def machine(sums: np.ndarray) -> LinearMachine:
            return nystrom.as_machine(nystrom.solve(sums, problem.classes, cost), to_features)

        # Probabilities and the accuracy need scores, which the sample's rows are enough for.
        scored = training.rows.searchsorted(sample.rows)
        runs = cut(sample.rows, learned.block_rows(len(scored)))
        task = partial(support_kernel, parts)
        kernel = np.vstack(space.engine.map("landmark-kernel", task, learned.vectors(runs)))
        scores, folds = np.empty((len(scored), problem.classes)), problem.folds[scored]
        for fold, sums in enumerate(by_fold):
            scores[folds == fold] = machine(total - sums).scores(kernel[folds == fold])
        held_out = Problem(problem.labels[scored], problem.importance[scored], folds)
        return FixedSizeTraining(
            parts,
            machine(total),
            cost,
            float(accuracy(scores, held_out)),
            calibrate(scores, held_out.labels),
        )


def _landmarks(
    learned: LearnedKernel, sample: Bench, kernel: np.ndarray, family: Family
) -> list[Part]:
    training = learned.training
    keys = example_keys(training.study.store, sample.examples)
    bare = [term.part([]) for term in learned.terms]
    arrays = [array for part in bare for array in (*part.fitted.values(), part.effects)]
    other_bytes = sum(np.asarray(array).nbytes for array in arrays)
    count = training.sizing.landmarks(learned.shapes, other_bytes)
    shares = nystrom.landmark_mixtures(kernel, sample.problem.labels, keys, count)
    runs = cut(sample.examples, learned.block_rows(len(keys)))
    return [
        term.part(term.source.mix(runs, term.kernel.levels, [shares], family))
        for term in learned.terms
    ]


def _sums_by_fold(
    learned: LearnedKernel,
    parts: list[Part],
    to_features: np.ndarray,
    examples: np.ndarray,
    problem: Problem,
) -> list[np.ndarray]:
    space, size = learned.training.space, learned.block_rows(len(examples))
    family = space.cache.family("svm", "normal equations", learned.inputs, to_features)
    if not (stored_map := family.block()).is_finished():
        stored_map.write(to_features)
    work = []
    targets: list[list[Block]] = []
    for fold in range(problem.folds.max() + 1):
        batches = cut(np.flatnonzero(problem.folds == fold), size * _BLOCKS_A_TASK)
        targets.append([])
        for batch in batches:
            inputs = [source.inputs(examples[batch]) for source, _ in learned.terms]
            target = family.block(inputs, problem.labels[batch], problem.importance[batch])
            targets[-1].append(target)
            work.append((cut(batch, size), target))
    absent = space.unfinished(work, lambda item: item[1:])
    vectors = iter(learned.vectors([examples[run] for runs, _ in absent for run in runs]))
    pieces = [
        (
            [_Piece(next(vectors), problem.labels[run], problem.importance[run]) for run in runs],
            target,
        )
        for runs, target in absent
    ]
    task = partial(_add_up, parts, stored_map, problem.classes)
    space.engine.map("normal-equations", task, pieces)
    return [np.asarray(sum(block.read() for block in blocks)) for blocks in targets]


def _add_up(
    parts: Sequence[Part], stored_map: Block, classes: int, work: tuple[Sequence[_Piece], Block]
) -> None:
    pieces, target = work
    if target.is_finished():
        return
    parts, to_features = [part.in_memory() for part in parts], stored_map.read()
    sums = sum(
        nystrom.moments(support_kernel(parts, vectors) @ to_features, labels, importance, classes)
        for vectors, labels, importance in pieces
    )
    target.write(np.asarray(sums))
