"""A hierarchy of sparse inverse covariance estimates (SICE)."""

from collections.abc import Mapping
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from dasksice.descriptors import grids
from dasksice.descriptors.base import Fitted
from dasksice.descriptors.image_moments import ImageMoments
from dasksice.features.schema import Schema
from dasksice.numerics.glasso import sice_path
from dasksice.numerics.spd import log_vectors


class Sice(ImageMoments):
    """The logarithm of the graphical lasso's precision (S) at each penalty (lambda).

    There are ten `levels` by default, spread over a `penalty_range` of 5 to 0.02, or 0.8 to 0.02
    for correlations. `penalties` lists them instead.
    """

    kind: Literal["sice"] = "sice"
    levels: grids.Levels | None = None
    penalty_range: grids.Span | None = None
    penalties: grids.Strengths | None = None

    @model_validator(mode="after")
    def _one_grid(self) -> Self:
        grids.refuse_two_grids("penalties", self.penalties, self.levels, self.penalty_range)
        return self

    @property
    def grid(self) -> tuple[float, ...]:
        """The penalty of each level."""
        # No correlation exceeds 1, so a larger penalty would only ever give a diagonal.
        usual = (0.8 if self.scale == "correlation" else 5, 0.02)
        return self.penalties or grids.geometric(self.penalty_range or usual, self.levels or 10)

    def level_names(self) -> list[str]:
        return [f"penalty {penalty:.3g}" for penalty in self.grid]

    def precisions(self, sequence: np.ndarray, schema: Schema, fitted: Fitted) -> np.ndarray:
        """The (levels, d, d) sparse precisions, whose rows `feature_names` names."""
        return sice_path(self.moments(sequence, schema, fitted), self.grid).precisions

    def _logarithms(self, factor: np.ndarray) -> tuple[np.ndarray, Mapping[str, np.ndarray]]:
        path = sice_path(factor.T @ factor, self.grid)
        size = factor.shape[1]
        links = np.array([np.count_nonzero(level != 0) - size for level in path.precisions])
        density = links / max(size * (size - 1), 1)
        diagnostics = {"converged": path.converged, "gap": path.gaps, "density": density}
        return log_vectors(path.precisions), diagnostics
