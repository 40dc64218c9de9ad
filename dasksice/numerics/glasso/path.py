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


def sice_path(covariance: ArrayLike, lambdas: ArrayLike, *, tolerance: float = 2e-2) -> SicePath:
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
    column, active = np.zeros(size), np.zeros(size, np.int64)
    block, pulls, betas = np.zeros((size, size + 8)), np.zeros(size + 8), np.zeros(size)
    scales = np.zeros(size)
    for _ in range(1000):
        inner, change = 0.03 * change, 0.0
        for j in range(size):
            beta = coefficients[j]
            for attempt in range(100):
                column[:] = 0
                for k in range(size):
                    if beta[k] != 0:
                        weight = beta[k]
                        for i in range(size):
                            column[i] += weight * dual[k, i]
                count, worst = 0, 0.0
                for k in range(size):
                    excess = abs(matrix[j, k] - column[k]) - penalty
                    if k != j and (beta[k] != 0 or excess > 0):
                        active[count] = k
                        count += 1
                        worst = max(worst, excess if beta[k] == 0 else 0.0)
                if attempt and worst <= inner:
                    break
                for a in range(count):
                    k = active[a]
                    pulls[a], betas[a] = matrix[j, k] - column[k], beta[k]
                    scales[a] = 1 / dual[k, k]
                    for b in range(count):
                        block[a, b] = dual[k, active[b]]
                for _ in range(1000):
                    moved = 0.0
                    for a in range(count):
                        pull = pulls[a] + block[a, a] * betas[a]
                        new = (pull - min(max(pull, -penalty), penalty)) * scales[a]
                        step = new - betas[a]
                        betas[a] = new
                        moved = max(moved, abs(step) * block[a, a])
                        for b in range(count):
                            pulls[b] -= step * block[a, b]
                    if moved <= inner:
                        break
                for a in range(count):
                    beta[active[a]] = betas[a]
            for k in range(size):
                if k != j:
                    change = max(change, abs(column[k] - dual[j, k]))
                    dual[j, k] = dual[k, j] = column[k]
        if change <= limit:
            return True
    return False
