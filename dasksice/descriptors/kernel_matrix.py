"""A kernel between the features' series in place of their covariance (Ker-RP)."""

from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from dasksice.descriptors import grids
from dasksice.descriptors.covariance import RidgeHierarchy


class KernelMatrix(RidgeHierarchy):
    """The logarithm of a regularised kernel matrix, which has a unit diagonal.

    "rbf" is `exp(-|a - b|^2 / (2 s^2))` for series a and b, where s is `width` times the mean
    distance between the clip's series. "polynomial" is `g ((1 + g) / 2)^degree`, where g is the
    cosine of the angle between them.
    """

    kind: Literal["kernel-matrix"] = "kernel-matrix"
    function: Literal["rbf", "polynomial"] = "rbf"
    width: float = Field(2.6, ge=0.01, le=100)
    degree: int = Field(3, ge=1, le=100)

    usual_levels: ClassVar[int] = 3
    usual_range: ClassVar[grids.Span] = (0.1, 0.001)

    def _logarithms(self, factor: np.ndarray) -> tuple[np.ndarray, Mapping[str, np.ndarray]]:
        similarities = self._rbf if self.function == "rbf" else self._polynomial
        return self._of_matrix(similarities(factor.T @ factor)), {}

    def _rbf(self, moments: np.ndarray) -> np.ndarray:
        energies, size = np.diag(moments), len(moments)
        squares = np.maximum(energies[:, None] + energies - 2 * moments, 0)
        mean_distance = np.sqrt(squares).sum() / max(size * (size - 1), 1)
        # Series closer than this differ by rounding alone, which must not set the width.
        spread = self.width * max(mean_distance, 1e-4)
        return np.exp(squares * (-0.5 / spread**2))

    def _polynomial(self, moments: np.ndarray) -> np.ndarray:
        norms = np.sqrt(np.diag(moments))
        norms[norms == 0] = 1
        cosines = moments / norms / norms[:, None]
        return cosines * ((1 + cosines) / 2) ** self.degree
