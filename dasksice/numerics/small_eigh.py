"""Eigendecomposition of many small symmetric matrices at once, one to each SIMD lane.

LAPACK spends a 20 x 20 problem waiting on one square root after another. Here Householder
reduction and shifted QL sweeps run without branches, so that several matrices share each step.
"""

from collections.abc import Callable

import numpy as np

from dasksice.numerics.jit import jit
from dasksice.numerics.lanes import WIDTH, copysign, load, spread, sqrt, store

# Past this size a group of matrices leaves the cache, and LAPACK's blocking wins.
_LARGEST = 64
# Both are relative to a matrix's largest entry. The nudge keeps every division defined.
_CONVERGED = 1e-15
_NUDGE = 1e-40
# Wilkinson's shift needs two or three sweeps an eigenvalue; the limit only stops NaN from looping.
_MOST_SWEEPS = 60


def eigenvectors(stack: np.ndarray) -> np.ndarray:
    """The eigenvectors of (n, d, d) symmetric matrices, as rows and in no particular order."""
    if not _suits_lanes(stack):
        return np.linalg.eigh(stack)[1].swapaxes(1, 2)
    bases = _decompose(np.ascontiguousarray(stack, np.float64))[1]
    return bases.transpose(0, 3, 1, 2).reshape(-1, *stack.shape[1:])[: len(stack)]


def map_eigenvalues(stack: np.ndarray, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Put the eigenvalues (..., d) of (n, d, d) symmetric matrices through `function`."""
    stack = np.ascontiguousarray(stack, np.float64)
    if not _suits_lanes(stack):
        values, columns = np.linalg.eigh(stack)
        return (columns * function(values)[:, None]) @ columns.swapaxes(1, 2)
    values, bases = _decompose(stack)
    mapped = function(values.swapaxes(1, 2)).swapaxes(1, 2)
    return _compose(np.ascontiguousarray(mapped), bases)[: len(stack)]


def _suits_lanes(stack: np.ndarray) -> bool:
    return stack.shape[-1] <= _LARGEST and len(stack) >= WIDTH // 2


@jit
def _decompose(stack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues (groups, d, WIDTH) and eigenvectors (groups, d, d, WIDTH)."""
    count, size, _ = stack.shape
    groups = -(-count // WIDTH)
    values, bases = np.empty((groups, size, WIDTH)), np.empty((groups, size, size, WIDTH))
    lower, off_diagonal = np.empty((size, size, WIDTH)), np.empty((size, WIDTH))
    scales = np.empty(WIDTH)
    for group in range(groups):
        for lane in range(WIDTH):
            scales[lane] = _fill_lane(lower, lane, stack[min(group * WIDTH + lane, count - 1)])
        _tridiagonalise(lower, values[group], off_diagonal)
        _multiply_reflectors(lower, bases[group])
        _diagonalise(values[group], off_diagonal, bases[group])
        for row in range(size):
            for lane in range(WIDTH):
                values[group, row, lane] *= scales[lane]
    return values, bases


@jit
def _compose(values: np.ndarray, bases: np.ndarray) -> np.ndarray:
    """The inverse of `_decompose`. The matrices overwrite `bases`."""
    groups, size, _ = values.shape
    lower, stack = np.empty((size, size, WIDTH)), bases.reshape(-1, size, size)
    for group in range(groups):
        for row in range(size):
            for column in range(row + 1):
                store(lower, (row, column), spread(0.0))
            for k in range(size):
                weight = load(values, (group, k)) * load(bases, (group, k, row))
                for column in range(row + 1):
                    term = weight * load(bases, (group, k, column))
                    store(lower, (row, column), load(lower, (row, column)) + term)
        for row in range(size):
            for column in range(row + 1):
                for lane in range(WIDTH):
                    which, entry = group * WIDTH + lane, lower[row, column, lane]
                    stack[which, row, column] = stack[which, column, row] = entry
    return stack


@jit
def _fill_lane(lower: np.ndarray, lane: int, matrix: np.ndarray) -> float:
    """Copy in the lower triangle over its largest entry, which is returned."""
    scale = 1e-300
    for row in range(len(matrix)):
        for column in range(row + 1):
            scale = max(scale, abs(matrix[row, column]))
    for row in range(len(matrix)):
        for column in range(row + 1):
            lower[row, column, lane] = matrix[row, column] / scale
    return scale


@jit
def _tridiagonalise(lower: np.ndarray, diagonal: np.ndarray, off_diagonal: np.ndarray) -> None:
    """Reflect each row in turn, last first, and leave in it the u of its reflector I - u u'."""
    image = diagonal  # free until the end
    for row in range(len(lower) - 1, 0, -1):
        last = load(lower, (row, row - 1))
        last = last + copysign(spread(_NUDGE), last)
        squares = last * last
        for i in range(row - 1):
            squares = squares + load(lower, (row, i)) * load(lower, (row, i))
        length = copysign(sqrt(squares), last)
        store(off_diagonal, (row - 1,), 0.0 - length)
        store(lower, (row, row - 1), last + length)
        unit = 1.0 / sqrt(squares + last * length)

        for i in range(row):
            u = load(lower, (row, i)) * unit
            store(lower, (row, i), u)
            total = load(lower, (i, i)) * u
            for j in range(i):
                entry = load(lower, (i, j))
                total = total + entry * load(lower, (row, j))
                store(image, (j,), load(image, (j,)) + entry * u)
            store(image, (i,), total)
        overlap = spread(0.0)
        for i in range(row):
            overlap = overlap + load(image, (i,)) * load(lower, (row, i))
        for i in range(row):
            u = load(lower, (row, i))
            v = load(image, (i,)) - 0.5 * overlap * u
            store(image, (i,), v)
            for j in range(i + 1):
                entry = load(lower, (i, j)) - u * load(image, (j,))
                store(lower, (i, j), entry - v * load(lower, (row, j)))
    for row in range(len(lower)):
        store(diagonal, (row,), load(lower, (row, row)))


@jit
def _multiply_reflectors(reflectors: np.ndarray, basis: np.ndarray) -> None:
    for row in range(len(basis)):
        for column in range(len(basis)):
            store(basis, (row, column), spread(1.0 if row == column else 0.0))
    for size in range(1, len(basis)):
        for row in range(size):
            overlap = spread(0.0)
            for i in range(size):
                overlap = overlap + load(basis, (row, i)) * load(reflectors, (size, i))
            for i in range(size):
                reflected = load(basis, (row, i)) - overlap * load(reflectors, (size, i))
                store(basis, (row, i), reflected)


@jit
def _diagonalise(diagonal: np.ndarray, off_diagonal: np.ndarray, basis: np.ndarray) -> None:
    for top in range(len(diagonal) - 1):
        for _ in range(_MOST_SWEEPS):
            coupling = 0.0
            for lane in range(WIDTH):
                coupling = max(coupling, abs(off_diagonal[top, lane]))
            if coupling < _CONVERGED:
                break
            _sweep(diagonal, off_diagonal, basis, top)


@jit
def _sweep(diagonal: np.ndarray, off_diagonal: np.ndarray, basis: np.ndarray, top: int) -> None:
    """One QL step on the rows from `top` down.

    The shift is explicit: an implicit one is lost where a lane's matrix has split in two.
    """
    bottom = len(diagonal) - 1
    half_gap = 0.5 * (load(diagonal, (top + 1,)) - load(diagonal, (top,)))
    square = load(off_diagonal, (top,)) * load(off_diagonal, (top,))
    root = copysign(sqrt(half_gap * half_gap + square + _NUDGE), half_gap)
    shift = load(diagonal, (top,)) - square / (half_gap + root)

    pivot, cosine, sine = load(diagonal, (bottom,)) - shift, spread(1.0), spread(0.0)
    for row in range(bottom - 1, top - 1, -1):
        coupling, entry = load(off_diagonal, (row,)), load(diagonal, (row,)) - shift
        coupling = coupling + copysign(spread(_NUDGE), coupling)
        radius = sqrt(pivot * pivot + coupling * coupling)
        store(off_diagonal, (row + 1,), sine * radius)
        turned_coupling, turned_pivot = cosine * coupling, cosine * pivot
        cosine, sine = pivot / radius, coupling / radius
        pivot = cosine * entry - sine * turned_coupling
        below = turned_pivot + sine * (cosine * turned_coupling + sine * entry)
        store(diagonal, (row + 1,), below + shift)
        for i in range(bottom + 1):
            upper, under = load(basis, (row, i)), load(basis, (row + 1, i))
            store(basis, (row, i), cosine * upper - sine * under)
            store(basis, (row + 1, i), sine * upper + cosine * under)
    store(off_diagonal, (top,), sine * pivot)
    store(diagonal, (top,), cosine * pivot + shift)
