"""The sequence compatibility kernel (SCK): where each joint is, how it moves, and when."""

from typing import Literal

import numpy as np
from pydantic import Field

from dasksice.descriptors.base import Fitted
from dasksice.descriptors.tensors import JointTensorDescriptor, Pivots, Power, rescaled
from dasksice.features.schema import Schema
from dasksice.numerics.outer_powers import mean_outer_power, pack, packed_length, unpack
from dasksice.numerics.power_normalisation import slice_power

# Joints are taken in groups of about this many responses or entries, to stay in the cache.
_GROUP_VALUES = 2**17


class Sck(JointTensorDescriptor):
    """For each joint, the mean third outer power of [phi(position), phi(velocity), phi(t)].

    Every matrix slice is raised to `power`, and the result is made symmetric again.

    time_weight: the share of a frame vector's squared length that goes to time.
    velocity: where the clip's root-mean-square speed falls in the pivots' range, whatever the
        tempo and the frame rate. 0 leaves velocities out, which is the published descriptor.
    """

    kind: Literal["sck"] = "sck"
    pivots: Pivots = 4
    time_pivots: Pivots = 4
    power: Power = 0.2
    time_weight: float = Field(0.15, ge=0, lt=1)
    velocity: float = Field(0.35, ge=0, le=100)

    def _dimension(self, prepared: Schema) -> int:
        values = self._layout(prepared)[1] * (2 if self.velocity else 1)
        return values * self.pivots + self.time_pivots

    def _length(self, prepared: Schema) -> int:
        return self._layout(prepared)[0] * packed_length(self._dimension(prepared), 3)

    def _tensors(self, frames: np.ndarray, prepared: Schema, fitted: Fitted) -> np.ndarray:
        tracks, dimension = self._tracks(frames, prepared), self._dimension(prepared)
        if self.velocity:
            moves = np.gradient(tracks, axis=-1) if len(frames) > 1 else np.zeros_like(tracks)
            tracks = np.concatenate([tracks, rescaled(moves, self.velocity)], axis=1)
        step = max(1, _GROUP_VALUES // (dimension * max(len(frames), dimension**2)))
        tensors = []
        for first in range(0, len(tracks), step):
            vectors = self._responses_in_time(tracks[first : first + step], self.time_weight)
            slices = unpack(mean_outer_power(vectors, 3), dimension, 3)
            tensors.append(pack(slice_power(slices, self.power), 3))
        return np.concatenate(tensors)
