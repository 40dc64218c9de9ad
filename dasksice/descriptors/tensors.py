"""What the tensor descriptors share: pivots over values and time, and a limit on their size."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator

from dasksice.descriptors.base import Description, Fitted, SeriesDescriptor
from dasksice.errors import InputError
from dasksice.features.preparation import Preparation
from dasksice.features.schema import Schema
from dasksice.features.timing import evenly_paced
from dasksice.numerics.pivots import pivot_map

# This many entries already take 8 MB a sequence, and some hundreds while being computed.
MAX_LENGTH = 2_000_000
# A movement smaller than this, in units of `reach`, is rounding.
_STILL = 1e-6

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
    pace: how far time is measured by movement, so that pauses and changes of tempo count less.
        0 goes by the clock, and near 1 only by the distance that the joints have travelled.
    swing: movement about the clip's mean posture is scaled to this root-mean-square size, in
        units of `reach`, so that slight and sweeping performances look alike. 0 leaves it.
    """

    prepare: Preparation = Preparation(joints="key")
    reach: float = Field(0.7, gt=0)
    pace: float = Field(0, ge=0, lt=1)
    swing: float = Field(0, ge=0, le=100)

    @field_validator("prepare", mode="before")
    @classmethod
    def _keep_to_the_key_joints(cls, given: Any) -> Any:
        return {"joints": "key", **given} if isinstance(given, Mapping) else given

    def shape(self, schema: Schema) -> tuple[int, int]:
        if schema.skeleton is None:
            raise InputError(
                f"{self.kind} is for skeletons; name the layout in `skeleton`, "
                'or use "tosst" for other data'
            )
        return super().shape(schema)

    def _ways_to_shrink(self) -> str:
        return "list fewer joints in `prepare.joints`"

    def _layout(self, prepared: Schema) -> tuple[int, int]:
        """The numbers of joints and of axes."""
        assert prepared.skeleton is not None
        return len(prepared.skeleton.joints), prepared.skeleton.dimensions

    def _tracks(self, frames: np.ndarray, prepared: Schema) -> np.ndarray:
        """The (joints, axes, frames) coordinates, in units of `reach`."""
        channels = (evenly_paced(frames, self.pace) if self.pace else frames).T
        tracks = np.divide(channels, self.reach, order="C").reshape(*self._layout(prepared), -1)
        if not self.swing:
            return tracks
        posture = tracks.mean(axis=-1, keepdims=True)
        return posture + rescaled(tracks - posture, self.swing)


def rescaled(moves: np.ndarray, size: float) -> np.ndarray:
    """(joints, axes, frames) vectors scaled to a root-mean-square length, or zero if all still."""
    joints, _, frames = moves.shape
    length = np.linalg.norm(moves) / np.sqrt(joints * frames)
    return moves * (size / length if length > _STILL else 0)
