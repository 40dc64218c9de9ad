"""The five ways to weigh levels, as cases of one family.

Each descriptor's block of M is a mixture of rank-one matrices, the sum over columns v of V of
v v' / sum(v), where V >= 0 and all the descriptors' V sum to 1. So M is non-negative, sums to 1
and is positive semi-definite, which a free M on the simplex would not be: the optimiser would
seek out an indefinite kernel. A weighting says which entries of V may be used:

    beta, emk    one column        M = beta beta'; emk keeps the uniform start
    mkl, single  the diagonal      M = diag(beta); single takes one level
    m            all of V
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

Scheme = Literal["single", "beta", "m", "mkl", "emk"]

# One (levels, levels) block of M for each descriptor.
Weights = list[np.ndarray]


@dataclass(frozen=True)
class Weighting:
    """A scheme over descriptors with these numbers of `levels`; `level` fixes that of `single`.

    Levels are counted through all the descriptors. Those in `barred` get no weight.
    """

    scheme: Scheme
    levels: Sequence[int]
    level: int | None = None
    barred: Sequence[int] = ()

    @property
    def cross_level(self) -> bool:
        """Whether a level is ever compared with another."""
        return self.scheme in ("beta", "m", "emk")

    @property
    def learned(self) -> bool:
        return self.scheme in ("beta", "m", "mkl") and sum(self.levels) > 1

    def candidates(self) -> list[Weights]:
        """The weights that cross-validation chooses among, before any learning."""
        if self.scheme != "single":
            return [self.weights(self.start())]
        choices = np.eye(sum(self.levels))
        return [
            self.weights(one) for one in (choices if self.level is None else choices[[self.level]])
        ]

    def start(self) -> np.ndarray:
        """Parameters that treat all descriptors alike, and all the levels of each."""
        starts = []
        for usable in filter(np.any, self._usable):
            # Equal columns would stay equal, so `m` starts at full rank.
            mixture = 1 + len(usable) * np.eye(len(usable)) * (self.scheme == "m")
            starts.append(mixture[usable] / mixture[usable].sum())
        return np.concatenate(starts) / len(starts)

    def weights(self, parameters: np.ndarray) -> Weights:
        """M for non-negative parameters of any total."""
        return [_directions(mixture) @ mixture.T for mixture in self._mixtures(parameters)]

    def pull_back(self, parameters: np.ndarray, gradients: Weights) -> np.ndarray:
        """The gradient in the parameters, given that in M."""
        slopes = []
        mixtures = self._mixtures(parameters)
        for mixture, gradient, usable in zip(mixtures, gradients, self._usable, strict=True):
            directions = _directions(mixture)
            pull = gradient @ directions
            slope = 2 * pull - np.sum(directions * pull, axis=0)
            # An empty column starts to fill as a single level.
            slope[:, ~mixture.any(axis=0)] = gradient.diagonal()[:, None]
            slopes.append(slope[usable])
        joined, total = np.concatenate(slopes), parameters.sum()
        return (joined - joined @ parameters / total) / total

    @cached_property
    def _usable(self) -> list[np.ndarray]:
        """For each descriptor, a mask of V."""
        allowed = ~np.isin(np.arange(sum(self.levels)), self.barred)
        masks = []
        for rows in np.split(allowed, np.cumsum(self.levels)[:-1]):
            columns = rows if self.scheme == "m" else np.arange(len(rows)) == 0
            masks.append(np.outer(rows, columns) if self.cross_level else np.diag(rows))
        return masks

    def _mixtures(self, parameters: np.ndarray) -> list[np.ndarray]:
        remaining, mixtures = parameters / parameters.sum(), []
        for usable in self._usable:
            mixture = np.zeros(usable.shape)
            mixture[usable], remaining = np.split(remaining, [usable.sum()])
            mixtures.append(mixture)
        return mixtures


def _directions(mixture: np.ndarray) -> np.ndarray:
    totals = mixture.sum(axis=0)
    return mixture / np.where(totals > 0, totals, 1)
