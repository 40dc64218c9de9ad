"""Short feature vectors whose dot products approximate a Gaussian kernel between scalars."""

from typing import Any

import numpy as np

from dasksice.numerics.jit import jit
from dasksice.numerics.lanes import WIDTH, load, spread, sqrt, store
from dasksice.numerics.simd import smaller

# Pivots further apart than this many sigmas leave ripples in the approximation.
_SMOOTH_SPACING = 0.87
# A response below exp(-40) of the strongest is lost in rounding, so it need not be exact.
_NEGLIGIBLE = 40.0


def pivot_positions(count: int, sigma: float, span: tuple[float, float]) -> np.ndarray:
    """Evenly spaced pivots (z) that cover `span`, and reach past its ends if any are to spare."""
    low, high = span
    reach = max(high - low, (count - 1) * _SMOOTH_SPACING * sigma) / 2
    return (low + high) / 2 + reach * (2 * np.arange(count) - (count - 1)) / max(count - 1, 1)


def pivot_map(
    values: np.ndarray, count: int, sigma: float, span: tuple[float, float] = (-1.0, 1.0)
) -> np.ndarray:
    """Map (...) values to (..., count) float64 unit vectors, phi(u) ~ exp(-(u - z)^2 / sigma^2).

    For u and v in `span`, phi(u) . phi(v) approximates exp(-(u - v)^2 / (2 sigma^2)). A value far
    outside it saturates at the nearest pivot.
    """
    shape, size = np.shape(values), np.size(values)
    groups = -(-size // WIDTH)
    scaled = np.zeros(groups * WIDTH)
    np.divide(values, sigma, out=scaled[:size].reshape(shape), dtype=np.float64)
    # Pivot-major in memory, so that the loops that pool the responses run along the values.
    responses = np.empty((count, groups, WIDTH))
    _respond(scaled.reshape(groups, WIDTH), pivot_positions(count, sigma, span) / sigma, responses)
    return responses.reshape(count, -1)[:, :size].T.reshape(*shape, count)


@jit
def _respond(values: np.ndarray, pivots: np.ndarray, responses: np.ndarray) -> None:
    for group in range(len(values)):
        # The exponents leave out the u^2 that they share, and are measured from the nearest
        # pivot's, so that the responses cannot all underflow.
        twice, nearest, squares = 2 * load(values, (group,)), spread(np.inf), spread(0.0)
        for k in range(len(pivots)):
            nearest = smaller(nearest, pivots[k] * (pivots[k] - twice))
        for k in range(len(pivots)):
            response = _decay(pivots[k] * (pivots[k] - twice) - nearest)
            store(responses, (k, group), response)
            squares = squares + response * response
        unit = 1 / sqrt(squares)
        for k in range(len(pivots)):
            store(responses, (k, group), load(responses, (k, group)) * unit)


@jit
def _decay(exponent: Any) -> Any:
    """exp(-exponent) in lanes, to 1e-14: a Pade approximant, squared six times."""
    # Fused rounding can leave a huge value's nearest exponent far below zero.
    x = smaller(spread(_NEGLIGIBLE), exponent - smaller(spread(0.0), exponent)) * (1 / 64)
    square = x * x
    even, odd = 1680 + square * (180 + square), x * (840 + 20 * square)
    result = (even - odd) / (even + odd)
    for _ in range(6):
        result = result * result
    return result
