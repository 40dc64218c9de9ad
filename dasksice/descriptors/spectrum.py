"""How much each channel swings at each tempo."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from dasksice.descriptors.base import Description, Fitted, SeriesDescriptor
from dasksice.features.schema import Schema
from dasksice.features.units import learn_units
from dasksice.numerics.periodogram import band_powers

# Relative to white noise of a channel's usual variance, the power that counts as silence.
_SILENCE = 1e-3


class Spectrum(SeriesDescriptor):
    """The logarithm of each channel's power in overlapping bands of frequency.

    Moments are ruled by a clip's largest swings. Here a faint tremor counts as much as they do.

    bands: their periods run geometrically from a training clip's median length to two frames.
    """

    kind: Literal["spectrum"] = "spectrum"
    bands: int = Field(12, ge=2, le=256)

    def shape(self, schema: Schema) -> tuple[int, int]:
        return 1, self.bands * len(self.prepare.output(schema).channels)

    def learns(self, schema: Schema) -> bool:
        return True

    def fit(self, sample: Sequence[np.ndarray], schema: Schema) -> Fitted:
        """Learn the channels' units, and the bands' edges in cycles a frame."""
        clips = [self.prepare.apply(sequence, schema) for sequence in sample]
        longest = max(np.median([len(clip) for clip in clips]), 4)
        centres = np.geomspace(1 / longest, 0.5, self.bands)
        return {"gain": learn_units(clips, centred=True)["gain"], "edges": np.r_[0, centres, 0.5]}

    def transform(self, sequence: np.ndarray, schema: Schema, fitted: Fitted) -> Description:
        powers = band_powers(self.prepare.apply(sequence, schema), fitted["gain"], fitted["edges"])
        return Description(np.log(powers + _SILENCE, dtype=np.float32).reshape(1, -1), {})
