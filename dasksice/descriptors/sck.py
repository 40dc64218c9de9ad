"""The sequence compatibility kernel (SCK): where each joint is, and when."""

from typing import Literal

import numpy as np
from pydantic import Field

from dasksice.descriptors.base import Fitted
from dasksice.descriptors.tensors import JointTensorDescriptor, Power
from dasksice.features.schema import Schema
from dasksice.numerics.outer_powers import mean_outer_power, pack, packed_length, unpack
from dasksice.numerics.power_normalisation import slice_power

# Joints are taken in groups of about this many responses or entries, to stay in the cache.
_GROUP_VALUES = 2**17


class Sck(JointTensorDescriptor):
    """For each joint, the mean third outer power of [phi(x), phi(y), phi(z), phi(t)].

    Every matrix slice is raised to `power`, and the result is made symmetric again.

    time_weight: the share of a frame vector's squared length that goes to time.
    """

    kind: Literal["sck"] = "sck"
    power: Power = 0.36
    time_weight: float = Field(0.25, ge=0, lt=1)

    def _dimension(self, prepared: Schema) -> int:
        return self._layout(prepared)[1] * self.pivots + self.time_pivots

    def _length(self, prepared: Schema) -> int:
        return self._layout(prepared)[0] * packed_length(self._dimension(prepared), 3)

    def _tensors(self, frames: np.ndarray, prepared: Schema, fitted: Fitted) -> np.ndarray:
        tracks, dimension = self._tracks(frames, prepared), self._dimension(prepared)
        step = max(1, _GROUP_VALUES // (dimension * max(len(frames), dimension**2)))
        tensors = []
        for first in range(0, len(tracks), step):
            vectors = self._responses_in_time(tracks[first : first + step], self.time_weight)
            slices = unpack(mean_outer_power(vectors, 3), dimension, 3)
            tensors.append(pack(slice_power(slices, self.power), 3))
        return np.concatenate(tensors)
