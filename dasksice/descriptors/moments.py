"""What the second-order descriptors share: a sequence becomes one well-scaled d x d matrix."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field, PositiveInt

from dasksice.descriptors.base import Description, Fitted, SeriesDescriptor
from dasksice.errors import InputError
from dasksice.features.frames import Feature, FrameFeatures
from dasksice.features.schema import Schema
from dasksice.features.units import about_the_mean, learn_units, scale_blocks

# Past this many channels the automatic features are the values alone, as the cost is cubic.
MANY_CHANNELS = 100
# A ten-level descriptor of this many features already takes 335 MB a sequence.
MAX_FEATURES = 4096


def _distinct(values: tuple[object, ...]) -> tuple[object, ...]:
    if not values or len(set(values)) < len(values):
        raise ValueError("give at least one value, and none twice")
    return values


Distinct = AfterValidator(_distinct)


class MomentDescriptor(SeriesDescriptor):
    """A hierarchy of matrix logarithms, made from the second moments of frame features.

    features: left out, they are values, velocity and time; or the values alone for
        correlations and for more than 100 channels.
    lags: how many frames "velocity" reaches each way, and "lagged" reaches back; a block each.
    speed_power: the power of a velocity's length; below 1, slow movement counts too.
    pace: how far "time" is measured by the distance moved, so that pauses and tempo count less.
    centred: subtract each feature's mean over the clip. Left out, the mean is kept exactly when
        time is a feature, since that is how the moments come to hold the path through the clip.
    scale: "shared" takes the channels to have one unit; "learned" standardises each on the
        training rows; "correlation" standardises each feature within the sequence. "auto" is
        "shared" for skeletons and "learned" otherwise. Every block of features is then scaled
        to mean diagonal 1.
    baseline: measure values from the training rows' mean frame, as "learned" always does.
    amplitude: the weight of the logarithm of each block's size, which that scaling erased.
    """

    features: Annotated[tuple[Feature, ...], Distinct] | None = None
    lags: Annotated[tuple[PositiveInt, ...], Distinct] = (1,)
    speed_power: float = Field(1, gt=0, le=1)
    time_pivots: int = Field(6, ge=2, le=64)
    pace: float = Field(0, ge=0, le=1)
    centred: bool | None = None
    scale: Literal["auto", "shared", "learned", "correlation"] = "auto"
    baseline: bool = False
    amplitude: float = Field(0, ge=0)

    @abstractmethod
    def _logarithms(self, factor: np.ndarray) -> tuple[np.ndarray, Mapping[str, np.ndarray]]:
        """The (levels, d(d+1)/2) vectorised logarithms of `factor.T @ factor`, and diagnostics."""

    def feature_names(self, schema: Schema) -> list[str]:
        """The name of each row of the matrices."""
        return [name for block in self._names(schema).values() for name in block]

    def shape(self, schema: Schema) -> tuple[int, int]:
        blocks = self._names(schema)
        size = sum(map(len, blocks.values()))
        if size > MAX_FEATURES:
            raise InputError(
                f"{self.kind} takes at most {MAX_FEATURES:,} frame features, and these settings "
                f"give {size:,}; use fewer channels or `features`"
            )
        amplitudes = len(blocks.keys() - {"time"}) if self.amplitude else 0
        return len(self.level_names()), size * (size + 1) // 2 + amplitudes

    def learns(self, schema: Schema) -> bool:
        return self.baseline or self._learns_scales(schema)

    def fit(self, sample: Sequence[np.ndarray], schema: Schema) -> Fitted:
        if not self.learns(schema):
            return {}
        clips = (self.prepare.apply(sequence, schema) for sequence in sample)
        units = learn_units(clips, self._is_centred(self._frame_features(schema)))
        return units if self._learns_scales(schema) else {"offset": units["offset"]}

    def moments(self, sequence: np.ndarray, schema: Schema, fitted: Fitted) -> np.ndarray:
        """The scaled (d, d) second moments (C), from which every level is made."""
        factor = self._factor_and_amplitudes(sequence, schema, fitted)[0]
        return factor.T @ factor

    def transform(self, sequence: np.ndarray, schema: Schema, fitted: Fitted) -> Description:
        factor, amplitudes = self._factor_and_amplitudes(sequence, schema, fitted)
        vectors, diagnostics = self._logarithms(factor)
        if self.amplitude:
            extra = np.tile(self.amplitude * amplitudes, (len(vectors), 1))
            vectors = np.concatenate([vectors, extra], axis=1, dtype=np.float32)
        return Description(vectors.astype(np.float32, copy=False), diagnostics)

    def _factor_and_amplitudes(
        self, sequence: np.ndarray, schema: Schema, fitted: Fitted
    ) -> tuple[np.ndarray, np.ndarray]:
        frames = self.prepare.apply(sequence, schema)
        if self.learns(schema):
            frames = (frames - fitted["offset"]) * fitted.get("gain", 1)
        features = self._frame_features(schema)
        blocks = dict(features.blocks(frames))
        columns = np.concatenate(list(blocks.values()), axis=1)
        if self._is_centred(features):
            columns = about_the_mean(columns)[1]

        widths = np.array([block.shape[1] for block in blocks.values()])
        sizes = scale_blocks(columns, widths, self.scale == "correlation")
        # A change of size moves a block's logarithm in proportion to the root of its width.
        amplitudes = np.log(sizes) * np.sqrt(widths)
        return columns, amplitudes[[name != "time" for name in blocks]]

    def _frame_features(self, schema: Schema) -> FrameFeatures:
        features: tuple[Feature, ...] = self.features or ()
        if not features:
            many = len(self.prepare.output(schema).channels) > MANY_CHANNELS
            plain = many or self.scale == "correlation"
            features = ("values",) if plain else ("values", "velocity", "time")
        return FrameFeatures(features, self.lags, self.speed_power, self.time_pivots, self.pace)

    def _learns_scales(self, schema: Schema) -> bool:
        return self.scale == "learned" or (self.scale == "auto" and schema.skeleton is None)

    def _is_centred(self, chosen: FrameFeatures) -> bool:
        return "time" not in chosen.features if self.centred is None else self.centred

    def _names(self, schema: Schema) -> dict[str, list[str]]:
        return self._frame_features(schema).names(self.prepare.output(schema).channels)
