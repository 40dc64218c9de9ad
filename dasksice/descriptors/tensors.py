"""What the tensor descriptors share: pivots over values and time, and a limit on their size."""

from abc import abstractmethod
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from dasksice.descriptors.base import Description, Fitted, SeriesDescriptor
from dasksice.errors import InputError
from dasksice.features.schema import Schema
from dasksice.numerics.pivots import pivot_map

# This many entries already take 8 MB a sequence, and some hundreds while being computed.
MAX_LENGTH = 2_000_000

Pivots = Annotated[int, Field(ge=2, le=32)]
Sigma = Annotated[float, Field(ge=0.01, le=100)]
Power = Annotated[float, Field(gt=0, le=1)]


class TensorDescriptor(SeriesDescriptor):
    """One level: power-normalised tensors of pivot responses, scaled to unit length.

    pivots, sigma: the count and the width of the pivots that cover a value's range, [-1, 1].
    time_pivots, time_sigma: the same for time, which runs from 0 to 1 over the clip.
    power: the power of the eigenvalues (gamma); 1 leaves the tensor as it is.
    """

    kernel: Literal["gaussian", "linear"] = "linear"
    pivots: Pivots = 5
    sigma: Sigma = 0.6
    time_pivots: Pivots = 6
    time_sigma: Sigma = 0.5
    power: Power

    @abstractmethod
    def _length(self, prepared: Schema) -> int:
        """How many entries the tensors have."""

    @abstractmethod
    def _tensors(self, frames: np.ndarray, prepared: Schema, fitted: Fitted) -> np.ndarray:
        """The entries, in any shape, for prepared (frames, channels)."""

    @abstractmethod
    def _ways_to_shrink(self) -> str:
        """The settings, besides the pivots, that the length depends on."""

    def shape(self, schema: Schema) -> tuple[int, int]:
        length = self._length(self.prepare.output(schema))
        if length > MAX_LENGTH:
            raise InputError(
                f"{self.kind} would hold {length:,} numbers a sequence, and the limit is "
                f"{MAX_LENGTH:,}; lower `pivots` or `time_pivots`, or {self._ways_to_shrink()}"
            )
        return 1, length

    def transform(self, sequence: np.ndarray, schema: Schema, fitted: Fitted) -> Description:
        shape = self.shape(schema)
        frames = self.prepare.apply(sequence, schema)
        entries = self._tensors(frames, self.prepare.output(schema), fitted).reshape(shape)
        return Description((entries / np.linalg.norm(entries)).astype(np.float32), {})

    def _time_responses(self, frames: int) -> np.ndarray:
        return pivot_map(np.linspace(0, 1, frames), self.time_pivots, self.time_sigma, (0, 1))

    def _responses_in_time(self, values: np.ndarray, time_weight: float) -> np.ndarray:
        """Map (..., channels, frames) to unit vectors (..., frames, features), time's last."""
        *stack, channels, frames = values.shape
        features = np.empty((*stack, channels * self.pivots + self.time_pivots, frames))
        np.multiply(
            pivot_map(values, self.pivots, self.sigma).swapaxes(-1, -2),
            np.sqrt((1 - time_weight) / channels),
            out=features[..., : -self.time_pivots, :].reshape(*stack, channels, -1, frames),
        )
        features[..., -self.time_pivots :, :] = (
            np.sqrt(time_weight) * self._time_responses(frames).T
        )
        return features.swapaxes(-1, -2)


class JointTensorDescriptor(TensorDescriptor):
    """A tensor descriptor of skeletons.

    reach: the distance, in prepared units (body sizes by default), that counts as 1.
    """

    reach: float = Field(1, gt=0)

    def _ways_to_shrink(self) -> str:
        return "list fewer joints in `prepare.joints`"

    def _layout(self, prepared: Schema) -> tuple[int, int]:
        """The numbers of joints and of axes."""
        if prepared.skeleton is None:
            raise InputError(
                f"{self.kind} is for skeletons; name the layout in `skeleton`, "
                'or use "tosst" for other series'
            )
        return len(prepared.skeleton.joints), prepared.skeleton.dimensions

    def _tracks(self, frames: np.ndarray, prepared: Schema) -> np.ndarray:
        """The (joints, axes, frames) coordinates, in units of `reach`."""
        return np.divide(frames.T, self.reach, order="C").reshape(*self._layout(prepared), -1)
