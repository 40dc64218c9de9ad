"""What the solver accepts. The checks are compiled, as NumPy's would outlast a small solve."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dasksice.errors import InputError
from dasksice.numerics.elimination import PANEL_ROWS, clear, eliminate
from dasksice.numerics.jit import jit
from dasksice.numerics.simd import matrix

# Relative to the standard deviations: room for a covariance that was computed in float32.
_ROUNDING = 1e-4
# Beyond these, a product of two entries would leave the range of float64.
_LARGEST, _SMALLEST = 1e150, 1e-150
_FINE, _OUT_OF_RANGE, _ASYMMETRIC, _INDEFINITE = range(4)


def as_square(covariance: ArrayLike) -> NDArray[np.float64]:
    """A float64 copy of a non-empty square matrix."""
    square = _as_numbers(covariance, "the covariance")
    if square.ndim != 2 or square.shape[0] != square.shape[1] or not square.size:
        raise InputError(f"the covariance must be a square matrix, but has shape {square.shape}")
    return square


def as_penalties(lambdas: ArrayLike) -> NDArray[np.float64]:
    """A float64 vector of one or more positive numbers."""
    penalties = _as_numbers(lambdas, "the penalties")
    if penalties.ndim > 1 or not penalties.size:
        raise InputError(f"the penalties must be a list of numbers, not of shape {penalties.shape}")
    penalties = penalties.reshape(-1)
    for place, penalty in enumerate(penalties.tolist()):
        if not _SMALLEST <= penalty <= _LARGEST:
            raise InputError(
                f"penalty {place} is {penalty}; each must be positive, "
                f"from {_SMALLEST} to {_LARGEST}"
            )
    return penalties


def make_covariance(square: NDArray[np.float64], room: np.ndarray) -> None:
    """Remove rounding's asymmetry in place, or refuse a matrix that is no covariance."""
    fault, i, k = _find_fault(square, room)
    if fault == _OUT_OF_RANGE:
        raise InputError(
            f"the covariance has {square[i, k]} at ({i}, {k}); "
            f"entries must be finite, and at most {_LARGEST} in size"
        )
    if fault == _ASYMMETRIC:
        raise InputError(
            f"the covariance is not symmetric: it has {square[i, k]} at ({i}, {k}) "
            f"and {square[k, i]} at ({k}, {i})"
        )
    if fault == _INDEFINITE:
        raise InputError(
            "the covariance is not positive semi-definite: "
            f"its smallest eigenvalue is {np.linalg.eigvalsh(square)[0]:.3g}"
        )


def _as_numbers(values: ArrayLike, name: str) -> NDArray[np.float64]:
    try:
        return np.asarray(values).astype(np.float64, order="C", casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers") from error


@jit
def _find_fault(square: np.ndarray, room: np.ndarray) -> tuple[int, int, int]:
    size, correlations, panel = len(square), matrix(room, 0), matrix(room, 1)
    # A constant channel's variance may be noise of either sign, on the scale of the others.
    noise, scales = _SMALLEST**2, panel[PANEL_ROWS]
    for i in range(size):
        for k in range(size):
            if not abs(square[i, k]) <= _LARGEST:
                return _OUT_OF_RANGE, i, k
        noise = max(noise, 1e-8 * square[i, i])
    clear(correlations, size)
    for i in range(size):
        scales[i] = 1 / math.sqrt(abs(square[i, i]) + noise)
        correlations[i][i] = square[i, i] * scales[i] ** 2 + _ROUNDING
        for k in range(i):
            scale = scales[i] * scales[k]
            if abs(square[i, k] - square[k, i]) * scale > _ROUNDING:
                return _ASYMMETRIC, i, k
            square[i, k] = square[k, i] = (square[i, k] + square[k, i]) / 2
            correlations[i][k] = correlations[k][i] = square[i, k] * scale
    if not eliminate(correlations, size, panel, False):
        return _INDEFINITE, 0, 0
    for i in range(size):
        square[i, i] = max(square[i, i], 0.0)
    return _FINE, 0, 0
