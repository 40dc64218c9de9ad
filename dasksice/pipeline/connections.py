"""Each class's mean sparse connections, and those that most separate the classes.

The cache holds only logarithms, so precisions are solved again: at one penalty, for a sample of
the training rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import betainccinv

from dasksice.descriptors.base import Descriptor, Fitted
from dasksice.descriptors.sice import Sice
from dasksice.descriptors.wrapper import Wrapper
from dasksice.features.schema import Schema
from dasksice.learning.folds import stratified_sample
from dasksice.pipeline.cohort import Cohort
from dasksice.pipeline.extract import identity, learn
from dasksice.pipeline.workspace import Workspace
from dasksice.store.blocks import Block
from dasksice.store.cache import Family
from dasksice.store.parts import Rows, sizes
from dasksice.store.sequences import SequenceStore

# Sparse enough to draw and quick to solve, yet far from diagonal.
READABLE_PENALTY = 0.2
MOST_CLASSES = 120
MOST_ROWS = 512
FEWEST_A_CLASS = 4
_MOST_WORK = 2**30  # Rows times features cubed.
_MOST_ENTRIES = 2**24  # Classes times features squared.
_MOST_VALUES = 2**26  # In all the sequences of the sample.
_TASKS = 4


@dataclass(frozen=True, eq=False)
class Connections:
    """Partial correlations over `counts` rows of each of `classes`, by the one-level `descriptor`.

    `means` and `variances` are (classes, d, d), with a zero diagonal.
    """

    descriptor: Sice
    classes: np.ndarray
    counts: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @cached_property
    def separation(self) -> np.ndarray:
        """The (d, d) share of each connection's variance that lies between the classes."""
        shares = (self.counts / self.counts.sum()).astype(np.float32)
        overall = np.tensordot(shares, self.means, 1)
        between = np.tensordot(shares, np.square(self.means - overall), 1)
        total = between + np.tensordot(shares, self.variances, 1)
        return between / np.where(total > 0, total, 1)

    @property
    def chance_separation(self) -> float:
        """What any connection would exceed in one sample of twenty, given Gaussian noise alone."""
        classes, size = len(self.classes), self.means.shape[1]
        within = self.counts.sum() - classes
        tail = 0.05 / max(size * (size - 1) // 2, 1)
        return float(betainccinv((classes - 1) / 2, within / 2, tail)) if within else 1.0


class _Batch(NamedTuple):
    """The rows of a few classes, one class after another, and where their summary goes."""

    rows: Rows
    counts: list[int]
    target: Block


def sice_within(descriptor: Descriptor) -> Sice | None:
    """The descriptor itself, or the one that it wraps, if that is a SICE."""
    if isinstance(descriptor, Wrapper):
        return sice_within(descriptor.of)
    return descriptor if isinstance(descriptor, Sice) else None


def class_connections(
    space: Workspace, cohort: Cohort, descriptor: Descriptor, train: np.ndarray
) -> Connections:
    """From the rows `train` alone, for a descriptor that has a `sice_within`."""
    sice = sice_within(descriptor)
    assert sice is not None
    store, schema = cohort.store, cohort.store.schema
    penalty = min(sice.grid, key=lambda penalty: abs(np.log(penalty / READABLE_PENALTY)))
    sice = sice.model_copy(update={"penalties": (penalty,), "levels": None, "penalty_range": None})
    with space.engine.timed("connections"):
        fitted = dict(learn(space, store, descriptor, train))
        samples = _samples(cohort, train, len(sice.feature_names(schema)))
        family = space.cache.family("learn", "connections", *identity(sice, schema), fitted)
        batches = list(_batches(store, samples, family))
        absent = space.unfinished(batches, lambda batch: [batch.target])
        space.engine.map("connections", partial(_summarise, sice, schema, fitted), absent)
        means, variances = np.concatenate([batch.target.read() for batch in batches], axis=1)
    classes = cohort.classes[[cohort.labels[rows[0]] for rows in samples]]
    return Connections(sice, classes, np.array([len(rows) for rows in samples]), means, variances)


def partial_correlations(precision: np.ndarray) -> np.ndarray:
    """How each two features vary together once all the others are held fixed."""
    scales = np.sqrt(precision.diagonal())
    correlations = -precision / scales / scales[:, None]
    np.fill_diagonal(correlations, 0)
    return correlations


def _samples(cohort: Cohort, train: np.ndarray, features: int) -> Sequence[np.ndarray]:
    """Some rows of each of the largest classes, drawn and ordered by their content."""
    labels, keys = cohort.labels[train], cohort.store.checksums
    present, counts = np.unique(labels, return_counts=True)
    affordable = int(np.clip(_MOST_ENTRIES // features**2, 2, MOST_CLASSES))
    kept = np.sort(present[np.argsort(-counts, kind="stable")[:affordable]])
    readable = int(_MOST_VALUES / sizes(cohort.store.entries[train]).mean())
    quota = max(min(_MOST_WORK // features**3, readable, MOST_ROWS) // len(kept), FEWEST_A_CLASS)
    samples = []
    for label in kept:
        rows = train[labels == label]
        rows = rows[stratified_sample(np.zeros_like(rows), keys[rows], quota)]
        samples.append(rows[np.argsort(keys[rows])])
    return samples


def _batches(
    store: SequenceStore, samples: Sequence[np.ndarray], family: Family
) -> Iterator[_Batch]:
    step = -(-len(samples) // _TASKS)
    for first in range(0, len(samples), step):
        together = samples[first : first + step]
        rows, counts = np.concatenate(together), [len(rows) for rows in together]
        yield _Batch(store.rows(rows), counts, family.block(store.checksums[rows], counts))


def _summarise(sice: Sice, schema: Schema, fitted: Fitted, batch: _Batch) -> None:
    sequences, size = iter(batch.rows.read()), len(sice.feature_names(schema))
    means, squares = np.zeros((2, len(batch.counts), size, size))
    for number, count in enumerate(batch.counts):
        for sequence in islice(sequences, count):
            correlations = partial_correlations(sice.precisions(sequence, schema, fitted)[0])
            means[number] += correlations / count
            squares[number] += np.square(correlations) / count
    batch.target.write(np.array([means, np.maximum(squares - np.square(means), 0)], np.float32))
