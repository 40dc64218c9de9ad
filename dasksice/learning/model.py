"""A trained classifier: everything that predicting needs, and nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dasksice.descriptors.base import Descriptor, Fitted
from dasksice.features.schema import Schema
from dasksice.learning.kernels import WeightedKernel
from dasksice.learning.machine import Machine
from dasksice.numerics.distances import Points


@dataclass(frozen=True)
class Part:
    """One descriptor of a model, with its support vectors at the levels that have weight.

    `support` is in (levels, rows, length) blocks, which may stay on disk until they are used.
    """

    descriptor: Descriptor
    fitted: Fitted
    kernel: WeightedKernel
    support: Sequence[ArrayLike]

    def describe(self, sequences: Sequence[np.ndarray], schema: Schema) -> np.ndarray:
        """(levels, rows, length) vectors at the levels that have weight."""
        descriptions = (self.descriptor.transform(one, schema, self.fitted) for one in sequences)
        return np.stack([vectors[self.kernel.levels] for vectors, _ in descriptions], axis=1)


@dataclass(frozen=True)
class Model:
    """`origin` says how the training files were read; `training` records what was chosen."""

    schema: Schema
    classes: np.ndarray
    parts: Sequence[Part]
    machine: Machine
    temperature: float
    origin: Mapping[str, Any]
    training: Mapping[str, Any]
    _points: Sequence[Sequence[Points]] | None = None

    @property
    def weighted_parts(self) -> list[Part]:
        return [part for part in self.parts if len(part.kernel.levels)]

    def in_memory(self) -> "Model":
        """A copy that no longer needs its files, and is ready for quick predictions."""
        parts = [replace(p, support=[np.asarray(block) for block in p.support]) for p in self.parts]
        return replace(self, parts=parts)

    def scores(self, sequences: Sequence[np.ndarray]) -> np.ndarray:
        """(rows, classes) scores of clean sequences. The highest is the prediction."""
        return self.scores_of([part.describe(sequences, self.schema) for part in self.weighted_parts])

    def scores_of(self, descriptions: Sequence[ArrayLike]) -> np.ndarray:
        """The same from vectors already computed, one array for each weighted part."""
        kernel = np.float32(0)
        for part, description in zip(self.weighted_parts, descriptions, strict=True):
            vectors = np.asarray(description)
            blocks = (Points.of(np.asarray(block)) for block in part.support)
            kernel = kernel + np.hstack([part.kernel.between(vectors, block) for block in blocks])
        return self.machine.scores(kernel)
