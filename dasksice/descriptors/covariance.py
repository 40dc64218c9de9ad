"""The covariance and its inverse, each with a hierarchy of ridges."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from dasksice.descriptors import grids
from dasksice.descriptors.moments import MomentDescriptor
from dasksice.features.units import inverse_root
from dasksice.numerics.spd import ridge_logarithms


class RidgeHierarchy(MomentDescriptor):
    """`log(C + r I)` for each ridge (r): `levels` of them over `ridge_range`, or those listed."""

    levels: grids.Levels | None = None
    ridge_range: grids.Span | None = None
    ridges: grids.Strengths | None = None

    usual_levels: ClassVar[int] = 4
    usual_range: ClassVar[grids.Span] = (1, 0.01)

    @model_validator(mode="after")
    def _one_grid(self) -> Self:
        grids.refuse_two_grids("ridges", self.ridges, self.levels, self.ridge_range)
        return self

    @property
    def grid(self) -> tuple[float, ...]:
        """The ridge of each level."""
        span, levels = self.ridge_range or self.usual_range, self.levels or self.usual_levels
        return self.ridges or grids.geometric(span, levels)

    def level_names(self) -> list[str]:
        return [f"ridge {ridge:.3g}" for ridge in self.grid]

    def _logarithms(self, factor: np.ndarray) -> tuple[np.ndarray, Mapping[str, np.ndarray]]:
        if len(factor) >= factor.shape[1]:
            return self._of_matrix(factor.T @ factor), {}
        # With fewer frames than features, the frames' Gram matrix has the same eigenvalues.
        values, mixtures = np.linalg.eigh(factor @ factor.T)
        axes = factor.T @ mixtures
        return self._of_spectrum(values, axes * inverse_root((axes**2).sum(axis=0), at_zero=0)), {}

    def _of_matrix(self, matrix: np.ndarray) -> np.ndarray:
        return self._of_spectrum(*np.linalg.eigh(matrix))

    def _of_spectrum(self, values: np.ndarray, axes: np.ndarray) -> np.ndarray:
        return ridge_logarithms(values, np.ascontiguousarray(axes), np.array(self.grid, float))


class Covariance(RidgeHierarchy):
    """The logarithm of the regularised covariance (Cov-RP)."""

    kind: Literal["covariance"] = "covariance"


class InverseCovariance(RidgeHierarchy):
    """The logarithm of its inverse, which is its negative and so gives the same kernel."""

    kind: Literal["inverse-covariance"] = "inverse-covariance"

    def _logarithms(self, factor: np.ndarray) -> tuple[np.ndarray, Mapping[str, np.ndarray]]:
        vectors, diagnostics = super()._logarithms(factor)
        return -vectors, diagnostics
