"""Inverses and determinants of small positive definite matrices, by symmetric elimination.

Eliminating variable k, with pivot p, from a symmetric matrix is the one update `A -= u u' / p`,
where u is row k less the k-th unit vector. After every variable, `A` has become `2 I - inv(A)`.
This loses no digits while the diagonal is at most 1, which callers see to. Four updates are
applied in each pass over the matrix.

Only the lower part is read and written: the lower triangle, and the rest of the vectors that
cross the diagonal. Columns past `size` must be zero there.
"""

import math

from dasksice.numerics.jit import jit
from dasksice.numerics.simd import (
    Matrix,
    above,
    column,
    epsilon,
    lanes,
    load,
    magnitude,
    store,
    unit,
    zeros,
)

PANEL_ROWS = 5


@jit
def eliminate(matrix: Matrix, size: int, panel: Matrix, invert: bool) -> bool:
    """Whether `matrix` is positive definite. It is overwritten, with its inverse if `invert`.

    `panel` is scratch of `PANEL_ROWS`, the last of which is left holding the pivots.
    """
    step = lanes(matrix)
    rows = (size + 3) & -4
    last = (rows - 1) & -step
    for i in range(size, rows):
        for j in range(0, rows, step):
            store(matrix[i], j, unit(matrix, i - j))
    for k in range(0, rows, 4):
        # The four pivots, and the multipliers that carry each pivot's row into the later ones.
        a0, a1, a2, a3 = matrix[k], matrix[k + 1], matrix[k + 2], matrix[k + 3]
        p0 = a0[k]
        m10, m20, m30 = a1[k] / p0, a2[k] / p0, a3[k] / p0
        p1, b21, b31 = a1[k + 1] - m10 * a1[k], a2[k + 1] - m20 * a1[k], a3[k + 1] - m30 * a1[k]
        m21, m31 = b21 / p1, b31 / p1
        p2, b32 = a2[k + 2] - m20 * a2[k] - m21 * b21, a3[k + 2] - m30 * a2[k] - m31 * b21
        m32 = b32 / p2
        p3 = a3[k + 3] - m30 * a3[k] - m31 * b31 - m32 * b32
        if not (p0 > 0 and p1 > 0 and p2 > 0 and p3 > 0):
            return False
        pivots = panel[4]
        pivots[k], pivots[k + 1], pivots[k + 2], pivots[k + 3] = p0, p1, p2, p3

        stop = rows
        for j in range(last, -1 if invert else k - step, -step):
            if j > k:
                u0, u1 = column(matrix, k, j, rows), column(matrix, k + 1, j, rows)
                u2, u3 = column(matrix, k + 2, j, rows), column(matrix, k + 3, j, rows)
            else:
                u0, u1, u2, u3 = load(a0, j), load(a1, j), load(a2, j), load(a3, j)
            u0 = u0 - unit(matrix, k - j)
            u1 = u1 - unit(matrix, k + 1 - j) - m10 * u0
            u2 = u2 - unit(matrix, k + 2 - j) - m20 * u0 - m21 * u1
            u3 = u3 - unit(matrix, k + 3 - j) - m30 * u0 - m31 * u1 - m32 * u2
            v0, v1, v2, v3 = panel[0], panel[1], panel[2], panel[3]
            store(v0, j, u0 / p0)
            store(v1, j, u1 / p1)
            store(v2, j, u2 / p2)
            store(v3, j, u3 / p3)
            # Skipping what is negligible speeds up banded matrices and keeps out subnormal numbers.
            sizes = magnitude(u0) + magnitude(u1) + magnitude(u2) + magnitude(u3)
            if not above(sizes, epsilon(matrix) ** 2):
                stop = j if stop <= j + step else stop
                continue
            for i in range(j, stop):
                updated = load(matrix[i], j) - v0[i] * u0 - v1[i] * u1 - v2[i] * u2 - v3[i] * u3
                store(matrix[i], j, updated)

    if invert:
        for j in range(0, rows, step):
            for i in range(j, rows):
                store(matrix[i], j, 2 * unit(matrix, i - j) - load(matrix[i], j))
    return True


@jit
def log_determinant(panel: Matrix, size: int) -> float:
    """Of the matrix that `eliminate` last worked on with this `panel`."""
    result = 0.0
    for k in range(size):
        result += math.log(panel[4][k])
    return result


@jit
def row_length(matrix: Matrix, row: int, size: int) -> int:
    """How many entries of `row` belong to the lower part."""
    return min(size, (row & -lanes(matrix)) + lanes(matrix))


@jit
def mirror(matrix: Matrix, size: int) -> None:
    """Fill in the rest of a symmetric matrix from its lower part."""
    for j in range(lanes(matrix), size, lanes(matrix)):
        for i in range(j):
            store(matrix[i], j, column(matrix, i, j, size))


@jit
def clear(matrix: Matrix, size: int) -> None:
    """Zero the first `size` rows, as far as the vector that holds their first `size` columns."""
    for i in range(size):
        for j in range(0, size, lanes(matrix)):
            store(matrix[i], j, zeros(matrix))
