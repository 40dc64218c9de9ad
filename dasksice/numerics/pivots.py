"""Short feature vectors whose dot products approximate a Gaussian kernel between scalars."""

import numpy as np

# Pivots further apart than this many sigmas leave ripples in the approximation.
_SMOOTH_SPACING = 0.87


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
    offsets = np.asarray(values, np.float64)[..., None] - pivot_positions(count, sigma, span)
    exponents = np.square(offsets / sigma)
    # Measured from the nearest pivot, the responses cannot all underflow.
    responses = np.exp(exponents.min(axis=-1, keepdims=True) - exponents)
    return responses / np.linalg.norm(responses, axis=-1, keepdims=True)
