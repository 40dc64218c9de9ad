"""Maps from symmetric positive definite matrices to vectors with the log-Euclidean metric."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def vectorise(matrices: ArrayLike) -> NDArray[np.floating]:
    """Flatten (..., d, d) to (..., d(d+1)/2) so that dot products equal Frobenius products."""
    matrices = np.asarray(matrices)
    rows, columns = np.triu_indices(matrices.shape[-1])
    weights = np.where(rows == columns, 1, np.sqrt(2)).astype(np.result_type(matrices, np.float32))
    return matrices[..., rows, columns] * weights


def matrix_log(matrices: ArrayLike) -> NDArray[np.float64]:
    """The logarithms of (..., d, d) symmetric positive definite matrices, in float64."""
    values, vectors = np.linalg.eigh(np.asarray(matrices, dtype=np.float64))
    return (vectors * np.log(values)[..., None, :]) @ vectors.swapaxes(-1, -2)


def log_vectors(precisions: ArrayLike) -> NDArray[np.float32]:
    """`vectorise(matrix_log(precisions))` in float32, for a (T, d, d) hierarchy."""
    return vectorise(matrix_log(precisions)).astype(np.float32)
