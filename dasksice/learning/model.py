"""A trained classifier: everything that predicting needs, and nothing else."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dasksice.descriptors.base import Descriptor, Fitted
from dasksice.features.schema import Schema
from dasksice.learning.confounds import Confounds
from dasksice.learning.kernels import WeightedKernel
from dasksice.learning.machine import LinearMachine, Machine
from dasksice.numerics.distances import Points


@dataclass(frozen=True)
class Part:
    """One descriptor that has weight, with its support vectors at the levels that have weight.

    `support` is in (levels, rows, length) blocks, which may stay on disk until they are used.
    `effects` holds what each confound term adds to a vector, as (levels, terms, length).
    """

    descriptor: Descriptor
    fitted: Fitted
    kernel: WeightedKernel
    support: Sequence[ArrayLike | Points]
    effects: ArrayLike | None = None

    def describe(self, sequences: Sequence[np.ndarray], schema: Schema) -> np.ndarray:
        """(levels, rows, length) vectors at the levels that have weight."""
        fitted, levels = dict(self.fitted), self.kernel.levels
        descriptions = (self.descriptor.transform(one, schema, fitted) for one in sequences)
        return np.stack([vectors[levels] for vectors, _ in descriptions], axis=1)

    def without_confounds(self, vectors: ArrayLike, design: np.ndarray | None) -> ArrayLike:
        if self.effects is None:
            return vectors
        return np.asarray(vectors) - design @ np.asarray(self.effects)

    def against_support(self, vectors: np.ndarray) -> np.ndarray:
        """This descriptor's share of the (rows, support) kernel."""
        return np.hstack([self.kernel.between(vectors, _points(block)) for block in self.support])

    def in_memory(self) -> "Part":
        effects = None if self.effects is None else np.asarray(self.effects)
        support = [_points(block) for block in self.support]
        return replace(self, fitted=dict(self.fitted), support=support, effects=effects)


@dataclass(frozen=True)
class Model:
    """`origin` says how the training files were read; `training` records what was chosen."""

    schema: Schema
    classes: np.ndarray
    parts: Sequence[Part]
    machine: Machine | LinearMachine
    temperature: float
    ranges: np.ndarray
    confounds: Confounds
    origin: Mapping[str, Any]
    training: Mapping[str, Any]

    def in_memory(self) -> "Model":
        """A copy that no longer needs its files, and is ready for quick predictions."""
        return replace(self, parts=[part.in_memory() for part in self.parts])

    def scores(
        self, sequences: Sequence[np.ndarray], design: np.ndarray | None = None
    ) -> np.ndarray:
        """(rows, classes) scores of clean sequences. The highest is the prediction."""
        return self.scores_of(
            (part.describe(sequences, self.schema) for part in self.parts), design
        )

    def scores_of(self, descriptions: Iterable[ArrayLike], design: np.ndarray | None) -> np.ndarray:
        """The same from vectors already computed, one array for each part."""
        pairs = zip(self.parts, descriptions, strict=True)
        adjusted = (part.without_confounds(vectors, design) for part, vectors in pairs)
        return self.machine.scores(support_kernel(self.parts, adjusted))


def support_kernel(parts: Sequence[Part], descriptions: Iterable[ArrayLike]) -> np.ndarray:
    """The learned kernel between the rows described and the support vectors."""
    pairs = zip(parts, descriptions, strict=True)
    return np.asarray(sum(part.against_support(np.asarray(vectors)) for part, vectors in pairs))


def _points(block: ArrayLike | Points) -> Points:
    return block if isinstance(block, Points) else Points.of(np.asarray(block))
