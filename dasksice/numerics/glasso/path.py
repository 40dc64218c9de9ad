"""Sparse inverse covariance estimates (SICE) of one covariance at several penalties."""

import threading
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from dasksice.errors import InputError
from dasksice.numerics.components import node_order
from dasksice.numerics.glasso.block import BLOCK_MATRICES
from dasksice.numerics.glasso.checks import as_penalties, as_square, make_covariance
from dasksice.numerics.glasso.levels import solve_levels
from dasksice.numerics.glasso.walk import WIDE_MATRICES
from dasksice.numerics.simd import scratch

# Up to this many channels a thread keeps its scratch, as fresh pages can cost as much as a solve.
_MOST_KEPT = 512
_kept = threading.local()


@dataclass(frozen=True)
class SicePath:
    """One solution for each of T penalties, in the order the penalties were given.

    `precisions` (T, d, d) are symmetric and positive definite, with exact zeros. `gaps` (T,) are
    duality gaps: no matrix has an objective higher by more. `converged` (T,) says whether each
    level met the tolerance.
    """

    precisions: NDArray[np.float64]
    gaps: NDArray[np.float64]
    converged: NDArray[np.bool_]


def sice_path(covariance: ArrayLike, lambdas: ArrayLike, *, tolerance: float = 1e-3) -> SicePath:
    """Maximise `logdet S - tr(C S) - lambda * sum|S_ij|` for each penalty lambda.

    `covariance` (C) is any positive semi-definite (d, d) matrix. The diagonal of the precision (S)
    is penalised too, so a solution always exists. `tolerance` is the relative error allowed in
    the matrix logarithm of each precision.
    """
    square, penalties = as_square(covariance), as_penalties(lambdas)
    if not 0 < tolerance < 1:
        raise InputError(f"the tolerance must lie between 0 and 1, but is {tolerance}")
    size, count = len(square), len(penalties)
    wide = _room(WIDE_MATRICES, size, np.float64)
    make_covariance(square, wide)
    precisions, gaps = np.zeros((count, size, size)), np.empty(count)
    converged = np.empty(count, np.bool_)

    def solve(levels: np.ndarray, dtype: DTypeLike) -> np.ndarray:
        """Walk down `levels`, and return those from the first that went badly."""
        problem = square, penalties, levels, float(tolerance)
        work = node_order(size), _room(BLOCK_MATRICES, size, dtype), wide
        return levels[solve_levels(*problem, precisions, gaps, converged, *work) :]

    # Float32 serves the usual penalties. The float64 solver is compiled only once it is needed.
    left = solve((-penalties).argsort(kind="stable"), np.float32)
    while len(left):
        precisions[left[0]] = 0
        left = solve(left, np.float64)
        if len(left) and np.isnan(gaps[left[0]]):
            precisions[left[0]] = np.diag(1 / (square.diagonal() + penalties[left[0]]))
            gaps[left[0]] = np.inf
        left = left[1:]
    return SicePath(precisions, gaps, converged)


def _room(matrices: int, size: int, dtype: DTypeLike) -> np.ndarray:
    """`scratch`, the same from call to call while the size stays the same."""
    if getattr(_kept, "size", None) != size:
        _kept.size, _kept.rooms = size, {}
    rooms = _kept.rooms if size <= _MOST_KEPT else {}
    if (matrices, dtype) not in rooms:
        rooms[matrices, dtype] = scratch(matrices, size, dtype)
    return rooms[matrices, dtype]
