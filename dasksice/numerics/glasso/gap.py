"""The duality gap of a precision, from nothing but the precision itself, in float64."""

import math

import numpy as np

from dasksice.numerics.elimination import PANEL_ROWS, eliminate, log_determinant, row_length
from dasksice.numerics.glasso.walk import Walk
from dasksice.numerics.jit import jit
from dasksice.numerics.simd import lanes, matrix, store, zeros


@jit
def duality_gap(walk: Walk, first: int, size: int, penalty: float, room: np.ndarray) -> float:
    """The gap on one component, at the dual point `C + clip(inv(S) - C, -lambda, lambda)`.

    It is infinite if that point is not positive definite, and NaN if S is not.
    """
    square, panel = matrix(room, 0), matrix(room, 1)
    roots, scales = panel[PANEL_ROWS], panel[PANEL_ROWS + 1]
    for a in range(size):
        roots[a] = math.sqrt(walk.precision[first + a][first + a])
        scales[a] = 1 / roots[a]
    gap = -1.0 * size
    for a in range(size):
        centres, entries, scale = walk.covariance[first + a], walk.precision[first + a], scales[a]
        store(square[a], a & -lanes(square), zeros(square))
        for b in range(row_length(square, a, size)):
            square[a][b] = entries[first + b] * scale * scales[b]
        for b in range(first, first + size):
            gap += centres[b] * entries[b] + penalty * abs(entries[b])
    if not eliminate(square, size, panel, True):
        return math.nan
    gap -= log_determinant(panel, size)
    for a in range(size):
        centres, scale, root = walk.covariance[first + a], scales[a], roots[a]
        for b in range(row_length(square, a, size)):
            centre, inverse = centres[first + b], square[a][b] * scale * scales[b]
            square[a][b] = min(max(inverse, centre - penalty), centre + penalty) * root * roots[b]
    if not eliminate(square, size, panel, False):
        return math.inf
    return max(gap - log_determinant(panel, size), 0.0)
