"""The descriptors that ended up with weight, and the parts of a model that are made from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dasksice.learning.kernels import WeightedKernel
from dasksice.learning.model import Part
from dasksice.pipeline.sizing import Shape
from dasksice.pipeline.training.examples import TrainingSet
from dasksice.pipeline.vectors import Source, Vectors


class Term(NamedTuple):
    source: Source
    kernel: WeightedKernel

    def part(self, support: Sequence[ArrayLike]) -> Part:
        extraction, removal = self.source.extraction, self.source.removal
        effects = None if removal is None else removal.effects.read()[self.kernel.levels]
        return Part(extraction.descriptor, extraction.fitted, self.kernel, support, effects)


@dataclass(frozen=True, eq=False)
class LearnedKernel:
    """A sum of `terms`, each of which needs its vectors only at the levels that have weight."""

    training: TrainingSet
    terms: list[Term]

    @classmethod
    def of(cls, training: TrainingSet, kernels: Sequence[WeightedKernel]) -> "LearnedKernel":
        terms = map(Term, training.sources, kernels)
        return cls(training, [term for term in terms if len(term.kernel.levels)])

    @property
    def shapes(self) -> list[Shape]:
        return [
            Shape(len(kernel.levels), source.extraction.shape[1]) for source, kernel in self.terms
        ]

    @property
    def inputs(self) -> list[tuple[object, ...]]:
        return [
            (source.extraction.family.key, vars(kernel.base), kernel.weights)
            for source, kernel in self.terms
        ]

    def block_rows(self, rows: int) -> int:
        return self.training.block_rows(self.shapes, rows)

    def vectors(self, runs: Sequence[np.ndarray]) -> list[tuple[Vectors, ...]]:
        """For each run of examples, its vectors for every term."""
        by_term = [source.vectors(runs, kernel.levels) for source, kernel in self.terms]
        return list(zip(*by_term, strict=True))
