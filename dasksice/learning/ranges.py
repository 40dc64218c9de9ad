"""The range of each channel in training, against which new input is checked."""

from collections.abc import Sequence

import numpy as np

# Input is foreign this many training ranges beyond either end, or this many times too quiet.
_FAR, _QUIET = 2, 4


def channel_ranges(sample: Sequence[np.ndarray]) -> np.ndarray:
    """(3, channels): the lowest value, the highest, and the smallest peak of any sequence."""
    lows, highs = _extremes(sample)
    return np.array([lows.min(axis=0), highs.max(axis=0), np.maximum(-lows, highs).min(axis=0)])


def foreign_channels(sample: Sequence[np.ndarray], ranges: np.ndarray) -> np.ndarray:
    """The channels that lie far outside `ranges` in most of the sequences, as in another unit."""
    (lows, highs), (low, high, quietest) = _extremes(sample), ranges
    reach = _FAR * (high - low)
    beyond = (lows < low - reach) | (highs > high + reach)
    silent = _QUIET * np.maximum(-lows, highs) < quietest
    return np.flatnonzero(2 * (beyond | silent).sum(axis=0) > len(sample))


def _extremes(sample: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    flat = [sequence.reshape(-1, sequence.shape[-1]) for sequence in sample]
    lows, highs = [one.min(axis=0) for one in flat], [one.max(axis=0) for one in flat]
    return np.array(lows, np.float64), np.array(highs, np.float64)
