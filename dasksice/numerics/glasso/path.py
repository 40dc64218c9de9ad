"""Sparse inverse covariance estimates (SICE) of one covariance at several penalties."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dasksice.errors import InputError
from dasksice.numerics.jit import jit


@dataclass(frozen=True)
class SicePath:
    """One solution for each penalty, in the order the penalties were given."""

    precisions: NDArray[np.float64]
    gaps: NDArray[np.float64]
    converged: NDArray[np.bool_]


def sice_path(covariance: ArrayLike, lambdas: ArrayLike, *, tolerance: float = 1e-3) -> SicePath:
    """Maximise `logdet S - tr(C S) - lambda * sum|S_ij|` for each penalty lambda."""
    matrix = np.asarray(covariance, dtype=np.float64)
    penalties = np.atleast_1d(np.asarray(lambdas, dtype=np.float64))
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not np.isfinite(matrix).all():
        raise InputError("the covariance must be a square matrix of finite numbers")
    if not (penalties > 0).all():
        raise InputError("penalties must be positive")
    size = len(matrix)
    precisions = np.empty((len(penalties), size, size))
    gaps = np.empty(len(penalties))
    converged = np.empty(len(penalties), dtype=bool)
    previous = max(np.abs(matrix).max(), penalties.max())
    slack = np.diag(np.diag(matrix) + previous) - matrix
    coefficients = np.zeros((size, size))
    for level in np.argsort(-penalties):
        penalty = penalties[level]
        dual = matrix + slack * (penalty / previous)
        converged[level] = _descend(matrix, penalty, dual, coefficients, tolerance * 0.1 * penalty)
        slack, previous = dual - matrix, penalty
        columns = (np.eye(size) - coefficients) / (np.diag(dual) - (dual * coefficients).sum(1))
        precision = np.eye(size) - coefficients
        precision *= np.diag(columns)[:, None]
        precisions[level] = precision = (precision + precision.T) / 2
        point = matrix + np.clip(np.linalg.inv(precision) - matrix, -penalty, penalty)
        gaps[level] = (
            (matrix * precision).sum()
            + penalty * np.abs(precision).sum()
            - size
            - np.linalg.slogdet(precision @ point)[1]
        )
    return SicePath(precisions, gaps, converged)


@jit
def _descend(
    matrix: np.ndarray, penalty: float, dual: np.ndarray, coefficients: np.ndarray, limit: float
) -> bool:
    size = len(matrix)
    change = penalty
    for _ in range(1000):
        inner, change = 0.03 * change, 0.0
        for j in range(size):
            beta = coefficients[j]
            column = np.zeros(size)
            for k in range(size):
                if beta[k] != 0:
                    for i in range(size):
                        column[i] += beta[k] * dual[k, i]
            for _ in range(1000):
                moved = 0.0
                for k in range(size):
                    pull = matrix[j, k] - column[k] + dual[k, k] * beta[k]
                    new = (pull - min(max(pull, -penalty), penalty)) / dual[k, k]
                    step = new - beta[k]
                    if k != j and step != 0:
                        beta[k] = new
                        moved = max(moved, abs(step) * dual[k, k])
                        for i in range(size):
                            column[i] += step * dual[k, i]
                if moved <= inner:
                    break
            for k in range(size):
                if k != j:
                    change = max(change, abs(column[k] - dual[j, k]))
                    dual[j, k] = dual[k, j] = column[k]
        if change <= limit:
            return True
    return False
