"""The rows that a model keeps: its support vectors, or prototypes if those are fewer."""

from dataclasses import replace
from functools import partial

import numpy as np

from dasksice.learning.machine import Machine
from dasksice.learning.model import Part, support_kernel
from dasksice.learning.prototypes import aligned, prototypes
from dasksice.pipeline.training.weighted import LearnedKernel
from dasksice.pipeline.vectors import Stack, cut
from dasksice.store.cache import Family


def keep_support(
    learned: LearnedKernel, machine: Machine, family: Family
) -> tuple[list[Part], Machine]:
    """The parts and machine of a model, from a `machine` on all the examples.

    The vectors are written to `family`.
    """
    training, support = learned.training, machine.support
    runs = cut(training.examples(training.rows)[support], learned.block_rows(4 * len(support)))
    machine = machine.subset(support)
    linear = all(kernel.base.shape == "linear" for _, kernel in learned.terms)
    if linear and training.sizing.prefers_prototypes(len(support)):
        labels = training.problem(training.rows).labels[support]
        return _keep_prototypes(learned, machine, runs, labels, family)
    stacks = [Stack.of(source, runs, kernel.levels) for source, kernel in learned.terms]
    blocks = [replace(stack, family=family).build() for stack in stacks]
    return [term.part(kept) for term, kept in zip(learned.terms, blocks, strict=True)], machine


def _keep_prototypes(
    learned: LearnedKernel,
    machine: Machine,
    runs: list[np.ndarray],
    labels: np.ndarray,
    family: Family,
) -> tuple[list[Part], Machine]:
    engine = learned.training.space.engine
    shares, condensed = prototypes(machine, labels)
    batches = cut(shares, learned.block_rows(4 * len(shares)))
    with engine.timed("svm"):
        parts = [
            term.part(term.source.mix(runs, term.kernel.levels, batches, family))
            for term in learned.terms
        ]
        # Any one point serves to align the two machines.
        anchor = [np.asarray(part.support[0])[:, :1] for part in parts]
        blocks = [family.block(one) for one in anchor]
        for block, one in zip(blocks, anchor, strict=True):
            block.write(one)
        anchored = [term.part([block]) for term, block in zip(learned.terms, blocks, strict=True)]
        task = partial(support_kernel, anchored)
        column = np.vstack(engine.map("anchor-prototypes", task, learned.vectors(runs)))
        return parts, aligned(condensed, support_kernel(parts, anchor), machine.margins(column.T))
