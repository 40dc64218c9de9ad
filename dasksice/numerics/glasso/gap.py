"""The duality gap of a precision, from nothing but the precision itself, in float64."""

import math

import numpy as np

from dasksice.numerics.elimination import PANEL_ROWS, clear, eliminate, log_determinant
from dasksice.numerics.jit import jit
from dasksice.numerics.simd import matrix


@jit
def duality_gap(
    covariance: np.ndarray,
    precision: np.ndarray,
    penalty: float,
    members: np.ndarray,
    room: np.ndarray,
) -> float:
    """The gap on one component, at the dual point `C + clip(inv(S) - C, -lambda, lambda)`.

    It is infinite if that point is not positive definite, and NaN if S is not.
    """
    square, panel = matrix(room, 0), matrix(room, 1)
    size, scales = len(members), panel[PANEL_ROWS]
    clear(square, size)
    for a in range(size):
        k = members[a]
        scales[a] = 1 / math.sqrt(precision[k, k])
        for b in range(a + 1):
            square[a][b] = square[b][a] = precision[k, members[b]] * (scales[a] * scales[b])
    if not eliminate(square, size, panel, True):
        return math.nan
    gap = -size - log_determinant(panel, size)
    for a in range(size):
        k = members[a]
        for b in range(a + 1):
            other, scale = members[b], scales[a] * scales[b]
            centre, entry = covariance[k, other], precision[k, other]
            gap += (1 if a == b else 2) * (centre * entry + penalty * abs(entry))
            dual = min(max(square[a][b] * scale, centre - penalty), centre + penalty)
            square[a][b] = square[b][a] = dual / scale
    if not eliminate(square, size, panel, False):
        return math.inf
    return max(gap - log_determinant(panel, size), 0.0)
