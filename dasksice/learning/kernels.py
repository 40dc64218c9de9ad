"""From distances between levels to a kernel between hierarchies: k = <M, K>."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from dasksice.numerics.distances import Points, squared_distances


@dataclass(frozen=True)
class BaseKernel:
    """The paper's kappa, between two levels at squared distance D.

    Gaussian is exp(-gamma D). Linear is 1 - gamma D, which differs from the dot product only by
    terms in one row alone; those cancel in both the SVM and the sphere.
    """

    shape: Literal["gaussian", "linear"]
    gamma: float

    @classmethod
    def scaled(
        cls, shape: Literal["gaussian", "linear"], mean_distance: float, width: float
    ) -> "BaseKernel":
        """A Gaussian `width` mean squared distances wide, or a linear kernel of unit variance."""
        return cls(shape, 1 / ((mean_distance or 1) * (width if shape == "gaussian" else 1)))

    def __call__(self, distances: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        scaled = np.multiply(distances, np.float32(-self.gamma), out=out)
        if self.shape == "gaussian":
            return np.exp(scaled, out=scaled)
        return np.add(scaled, np.float32(1), out=scaled)


def least_linear_scale(vectors: np.ndarray) -> float:
    """A floor under the mean squared distance, from any row's (levels, length) vectors.

    A linear kernel has no bound. Scaled by rows that hardly differ, it would blow up the distances
    between levels, and the rounding of the vectors, past what float32 can hold.
    """
    between_levels, size = np.square(vectors[0] - vectors[-1]).sum(), np.square(vectors[0]).sum()
    return float(max(0.02 * between_levels, 1e-9 * size))


@dataclass(frozen=True)
class WeightedKernel:
    """One descriptor's share of the learned kernel. `weights` is its block of M."""

    base: BaseKernel
    weights: np.ndarray

    @cached_property
    def levels(self) -> np.ndarray:
        """The levels that have weight: the only ones whose vectors are needed."""
        return np.flatnonzero(self.weights.any(axis=0))

    def between(self, vectors: np.ndarray, points: Points) -> np.ndarray:
        """The kernel between two sets of rows at `levels`, skipping level pairs with no weight."""
        left = Points.of(vectors, points.origin)
        kernel = np.zeros((vectors.shape[1], points.vectors.shape[1]), np.float32)
        for level, (partners, weights) in enumerate(self._partners):
            paired = left if len(partners) == len(vectors) else left.at(partners)
            distances = squared_distances(paired, points.at(slice(level, level + 1)))
            values = self.base(distances, out=distances).reshape(len(weights), -1)
            kernel += (weights @ values).reshape(kernel.shape)
        return kernel

    @cached_property
    def _partners(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each of `levels`, the places among them of those it meets, and their weights."""
        weights = self.weights[np.ix_(self.levels, self.levels)].astype(np.float32)
        return [(np.flatnonzero(column), column[column != 0]) for column in weights.T]
