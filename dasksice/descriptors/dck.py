"""The dynamics compatibility kernel (DCK): how joints lie relative to each other across time."""

from math import comb
from typing import Literal

import numpy as np
from pydantic import Field

from dasksice.descriptors.base import Fitted
from dasksice.descriptors.tensors import JointTensorDescriptor, Power, Sigma
from dasksice.features.schema import Schema
from dasksice.features.timing import resampled
from dasksice.numerics.pivots import pivot_map
from dasksice.numerics.power_normalisation import hosvd_power, signed_power

# Joint pairs are taken in groups of about this many responses, to stay in the cache.
_GROUP_VALUES = 2**16


class Dck(JointTensorDescriptor):
    """For joints i <= j, the sum of G(s - t) phi(x_is - x_jt) (x) phi(s) (x) phi(t) over times.

    Each tensor's HOSVD core is raised to `power`. A joint paired with itself gives a tensor that
    mirrors itself in time, so only the entries above its time diagonal are kept.

    samples: the clip is resampled to this many frames, as the cost is quadratic in them.
    lag_sigma: the width of G, as a share of the clip.
    entry_power: the power of the reassembled entries (gamma*).
    """

    kind: Literal["dck"] = "dck"
    time_sigma: Sigma = 0.3
    power: Power = 0.85
    entry_power: Power = 1
    pace: float = Field(0.8, ge=0, lt=1)
    swing: float = Field(0.5, ge=0, le=100)
    samples: int = Field(24, ge=2, le=256)
    lag_sigma: Sigma = 0.3

    def _length(self, prepared: Schema) -> int:
        joints, axes = self._layout(prepared)
        return axes * self.pivots * comb(joints * self.time_pivots, 2)

    def _tensors(self, frames: np.ndarray, prepared: Schema, fitted: Fitted) -> np.ndarray:
        tracks = self._tracks(resampled(frames, self.samples), prepared)
        first, second = np.triu_indices(len(tracks))
        tensors = hosvd_power(self._pooled(tracks[first], tracks[second]), 3, self.power)
        tensors = signed_power(tensors.reshape(len(first), -1), self.entry_power).reshape(
            tensors.shape
        )
        earlier, later = np.triu_indices(self.time_pivots, 1)
        own = tensors[first == second][..., earlier, later]
        return np.concatenate([tensors[first != second].ravel(), own.ravel()])

    def _pooled(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """(pairs, axes x pivots, time pivots, time pivots) from two (pairs, axes, samples)."""
        pairs, axes, samples = starts.shape
        times = np.linspace(0, 1, samples)
        when = self._time_responses(samples)
        closeness = np.exp(-0.5 * np.square((times[:, None] - times) / self.lag_sigma))
        weights = closeness[..., None] * when
        over_ends = np.empty((samples, self.pivots, pairs * axes, self.time_pivots))
        starts, ends = starts.reshape(-1, samples).T, ends.reshape(-1, samples)
        step = max(1, _GROUP_VALUES // (ends.size * self.pivots))
        for start in range(0, samples, step):
            part = slice(start, start + step)
            responses = pivot_map(starts[part, :, None] - ends, self.pivots, self.sigma)
            np.matmul(np.moveaxis(responses, -1, 1), weights[part, None], out=over_ends[part])
        pooled = np.tensordot(when, over_ends, (0, 0)).transpose(2, 1, 0, 3)
        return pooled.reshape(pairs, -1, self.time_pivots, self.time_pivots)
