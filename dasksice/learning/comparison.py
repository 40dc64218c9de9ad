"""Comparisons of methods: in pairs on the same rows, and by rank over data sets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dasksice.learning.metrics import NORMAL_QUANTILE, independent_units, mean_rate, worth

# Below this, a tail is lost in the rounding of the Fourier transform that sums it.
SMALLEST_P_VALUE = 1e-10


class Difference(NamedTuple):
    """One method's accuracy less another's, its 95% interval, and a two-sided p-value."""

    difference: float
    low: float
    high: float
    p_value: float


def paired_difference(
    correct_a: np.ndarray, correct_b: np.ndarray, groups: np.ndarray | None
) -> Difference:
    """Compare two methods by whether each got the same rows right.

    The test is exact: it swaps the two methods within whole groups in every possible way, which
    without groups is McNemar's test. With G groups, no p-value can be under 2 / 2**G.
    """
    gains = np.asarray(correct_a, np.int64) - np.asarray(correct_b, np.int64)
    units = independent_units(groups, np.arange(len(gains)))
    strata = np.zeros_like(gains)
    estimate = mean_rate(gains, strata, units)
    # As if one more row had disagreed, so that methods that agree throughout still get a width.
    margin = float(np.hypot(estimate.margin(worth(strata, units)), NORMAL_QUANTILE / len(gains)))
    p_value = _sign_flip_test(np.bincount(units, gains).astype(np.int64))
    low, high = max(-1.0, estimate.value - margin), min(1.0, estimate.value + margin)
    return Difference(estimate.value, low, high, p_value)


def holm(p_values: np.ndarray | Sequence[float]) -> np.ndarray:
    """Holm's adjusted p-values, in the order given: they bound the chance of any false finding."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted


def mean_ranks(scores: np.ndarray) -> np.ndarray:
    """Each method's mean rank, 1 being the highest score, from scores of (data sets, methods).

    Ties share their ranks, and a missing score (NaN) ranks last.
    """
    scores = np.nan_to_num(np.asarray(scores, float), nan=-np.inf)
    own, others = scores[:, :, None], scores[:, None, :]
    return ((others > own).sum(axis=2) + ((others == own).sum(axis=2) + 1) / 2).mean(axis=0)


def _sign_flip_test(gains: np.ndarray) -> float:
    """The chance that these integers, given random signs, sum at least as far from 0 as they do."""
    magnitudes, counts = np.unique(np.abs(gains), return_counts=True)
    # The magnitudes that fall on the negative side sum to one of 0..total.
    length = 1 << int(magnitudes @ counts).bit_length()
    angles = np.pi * np.arange(length // 2 + 1) / length
    transform = np.exp(-1j * angles * (magnitudes @ counts))
    for magnitude, count in zip(magnitudes, counts, strict=True):
        transform *= np.cos(angles * magnitude) ** count
    smaller_side = min(gains[gains > 0].sum(), -gains[gains < 0].sum())
    tail = np.fft.irfft(transform, max(length, 2))[: smaller_side + 1].sum()
    return float(np.clip(2 * tail, SMALLEST_P_VALUE, 1))
