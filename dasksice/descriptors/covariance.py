"""The covariance and its inverse, each with a hierarchy of ridges."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from dasksice.descriptors import grids
from dasksice.descriptors.moments import MomentDescriptor
from dasksice.numerics.spd import vectorise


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

    def _logarithms(self, moments: np.ndarray) -> tuple[np.ndarray, Mapping[str, np.ndarray]]:
        # A ridge moves only the eigenvalues, so one decomposition serves every level.
        values, axes = np.linalg.eigh(moments)
        logarithms = np.log(np.maximum(values, 0) + np.array(self.grid)[:, None])
        return vectorise((axes * logarithms[:, None, :]) @ axes.T), {}


class Covariance(RidgeHierarchy):
    """The logarithm of the regularised covariance (Cov-RP)."""

    kind: Literal["covariance"] = "covariance"


class InverseCovariance(RidgeHierarchy):
    """The logarithm of its inverse, which is its negative and so gives the same kernel."""

    kind: Literal["inverse-covariance"] = "inverse-covariance"

    def _logarithms(self, moments: np.ndarray) -> tuple[np.ndarray, Mapping[str, np.ndarray]]:
        vectors, diagnostics = super()._logarithms(moments)
        return -vectors, diagnostics
