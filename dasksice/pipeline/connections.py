"""Each class's mean sparse connections, and those that most separate the classes.

The cache holds only logarithms, so precisions are solved again: at one penalty, for a sample of
the training rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import betainccinv

from dasksice.descriptors.base import Descriptor, Fitted
from dasksice.descriptors.sice import Sice
from dasksice.descriptors.temporal import Temporal
from dasksice.features.schema import Schema
from dasksice.learning.folds import stratified_sample
from dasksice.pipeline.cohort import Cohort
from dasksice.pipeline.extract import identity, learn
from dasksice.pipeline.workspace import Workspace
from dasksice.store.blocks import Block
from dasksice.store.parts import Rows

# Sparse enough to draw and quick to solve, yet far from diagonal.
READABLE_PENALTY = 0.2
MOST_CLASSES = 120
MOST_ROWS = 512
FEWEST_A_CLASS = 4
# Rows times features cubed, and classes times features squared.
_MOST_WORK, _MOST_VALUES = 2**30, 2**24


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


def sice_within(descriptor: Descriptor) -> Sice | None:
    """The descriptor itself, or the one that it applies to each window, if that is a SICE."""
    if isinstance(descriptor, Temporal):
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
        work = [(store.rows(rows), family.block(store.checksums[rows])) for rows in samples]
        absent = space.unfinished(work, lambda item: item[1:])
        space.engine.map("connections", partial(_summarise, sice, schema, fitted), absent)
        means, variances = np.stack([block.read() for _, block in work], axis=1)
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
    present, sizes = np.unique(labels, return_counts=True)
    affordable = int(np.clip(_MOST_VALUES // features**2, 2, MOST_CLASSES))
    kept = np.sort(present[np.argsort(-sizes, kind="stable")[:affordable]])
    quota = max(min(_MOST_WORK // features**3, MOST_ROWS) // len(kept), FEWEST_A_CLASS)
    samples = []
    for label in kept:
        rows = train[labels == label]
        rows = rows[stratified_sample(np.zeros_like(rows), keys[rows], quota)]
        samples.append(rows[np.argsort(keys[rows])])
    return samples


def _summarise(sice: Sice, schema: Schema, fitted: Fitted, work: tuple[Rows, Block]) -> None:
    rows, target = work
    size = len(sice.feature_names(schema))
    mean, square = np.zeros((2, size, size))
    for sequence in rows.read():
        correlations = partial_correlations(sice.precisions(sequence, schema, fitted)[0])
        mean += correlations / len(rows)
        square += np.square(correlations) / len(rows)
    target.write(np.array([mean, np.maximum(square - np.square(mean), 0)], np.float32))
