"""Maps from symmetric positive definite matrices to vectors with the log-Euclidean metric."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dasksice.errors import InputError
from dasksice.numerics.jit import jit
from dasksice.numerics.logarithm import packed_logarithms


def vectorise(matrices: ArrayLike) -> NDArray[np.floating]:
    """Flatten (..., d, d) to (..., d(d+1)/2) so that dot products equal Frobenius products."""
    matrices = np.asarray(matrices)
    size = matrices.shape[-1]
    rows, columns = np.triu_indices(size)
    weights = np.where(rows == columns, 1, np.sqrt(2)).astype(np.result_type(matrices, np.float32))
    flat = matrices.reshape(*matrices.shape[:-2], size * size)
    return flat.take(rows * size + columns, axis=-1) * weights


def matrix_log(matrices: ArrayLike) -> NDArray[np.float64]:
    """The logarithms of (..., d, d) symmetric positive definite matrices, in float64."""
    squares = _as_squares(matrices)
    if not np.isfinite(squares).all():
        raise InputError("a matrix with entries that are not finite has no logarithm")
    values, vectors = np.linalg.eigh(squares)
    if not (values > 0).all():
        raise InputError(f"a matrix with the eigenvalue {values.min():.3g} has no logarithm")
    return (vectors * np.log(values)[..., None, :]) @ vectors.swapaxes(-1, -2)


def log_vectors(precisions: ArrayLike) -> NDArray[np.float32]:
    """`vectorise(matrix_log(precisions))` for (..., d, d), in float32 and to about 1e-5."""
    squares = _as_squares(precisions)
    stack = squares.reshape(-1, *squares.shape[-2:])
    vectors, done = packed_logarithms(stack)
    if not done.all():
        vectors[~done] = vectorise(matrix_log(stack[~done]))
    return vectors.reshape(*squares.shape[:-2], vectors.shape[1])


@jit
def ridge_logarithms(values: np.ndarray, axes: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    """`vectorise(matrix_log(C + r I))` for each ridge, from the non-zero eigenpairs of C.

    A ridge moves only the eigenvalues, so one decomposition serves them all.
    """
    size, rank = axes.shape
    vectors = np.empty((len(ridges), size * (size + 1) // 2), np.float32)
    growths, scaled = np.empty(rank), np.empty((size, rank))
    for level, ridge in enumerate(ridges):
        for k in range(rank):
            growths[k] = np.log1p(max(values[k], 0.0) / ridge)
        for i in range(size):
            for k in range(rank):
                scaled[i, k] = axes[i, k] * growths[k]
        logarithm, floor, start = scaled @ axes.T, np.log(ridge), 0
        for i in range(size):
            row, packed = logarithm[i, i:], vectors[level, start:]
            for j in range(len(row)):
                packed[j] = np.sqrt(2) * row[j]
            packed[0] = row[0] + floor
            start += len(row)
    return vectors


def _as_squares(matrices: ArrayLike) -> NDArray[np.float64]:
    squares = np.ascontiguousarray(matrices, dtype=np.float64)
    if squares.ndim < 2 or not squares.shape[-2] == squares.shape[-1] > 0:
        raise InputError(f"logarithms need square matrices, not an array of shape {squares.shape}")
    return squares
