"""How much each channel swings at each tempo."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from dasksice.descriptors.base import Description, Fitted, SeriesDescriptor
from dasksice.features.schema import Schema
from dasksice.features.timing import interpolated
from dasksice.features.units import about_the_mean, learn_units

# Relative to white noise of a channel's usual variance, the power that counts as silence.
_SILENCE = 1e-3
# The share of a clip, at each end, that fades, so that its edges do not leak into every band.
_FADE = 0.25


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
        swings = about_the_mean(self.prepare.apply(sequence, schema))[1] * fitted["gain"]
        powers = band_powers(swings, fitted["edges"])
        return Description(np.log(powers + _SILENCE, dtype=np.float32).reshape(1, -1), {})


def band_powers(frames: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(bands, channels): the periodogram's mean from each of the `edges` to the next but one."""
    from scipy.fft import next_fast_len, rfft

    half, taper = next_fast_len(len(frames), real=True), _taper(len(frames))
    # Less the mean that the taper sees, which would leak into the lowest bands.
    spectrum = rfft((frames - taper @ frames / taper.sum()) * taper[:, None], 2 * half, axis=0)
    power = spectrum.real**2 + spectrum.imag**2
    # The trapezoid rule, so that a band may be narrower than a bin.
    areas = power.cumsum(axis=0) - power / 2
    bins = 2 * half * edges
    below = interpolated(areas, bins)
    return (below[2:] - below[:-2]) / (bins[2:] - bins[:-2])[:, None]


def _taper(length: int) -> np.ndarray:
    """A Tukey window of unit energy."""
    from_an_end = 0.5 - np.abs((np.arange(length) + 0.5) / length - 0.5)
    window = np.sin(np.pi / 2 * np.minimum(from_an_end / _FADE, 1)) ** 2
    return window / np.linalg.norm(window)
