"""Squared Euclidean distances by one float32 matrix product."""

from typing import NamedTuple

import numpy as np

from dasksice.numerics.jit import jit

_ORIGIN_SAMPLE = 16


class Points(NamedTuple):
    """Float32 (levels, rows, length) vectors less a common `origin`, and their squared norms.

    The shift changes no distance. Without it |x|^2 + |y|^2 - 2 x.y cancels in float32.
    """

    vectors: np.ndarray
    norms: np.ndarray
    origin: np.ndarray

    @classmethod
    def of(
        cls, vectors: np.ndarray, origin: np.ndarray | None = None, overwrite: bool = False
    ) -> "Points":
        """Shift `vectors` by `origin`; by default, by a point in their midst."""
        if origin is None:
            origin = vectors[:, :: 1 + vectors.shape[1] // _ORIGIN_SAMPLE].mean(axis=(0, 1))
        shifted = np.array(vectors, order="C", copy=None if overwrite else True)
        norms = np.empty(vectors.shape[:2], np.float32)
        _shift(shifted.reshape(-1, len(origin)), origin, norms.reshape(-1))
        return cls(shifted, norms, origin)

    def restored(self) -> np.ndarray:
        return self.vectors + self.origin

    def at(self, levels: slice | np.ndarray) -> "Points":
        return Points(self.vectors[levels], self.norms[levels], self.origin)


def squared_distances(left: Points, right: Points) -> np.ndarray:
    """Between all levels of all rows, as (left levels, left rows, right levels, right rows)."""
    length = left.vectors.shape[-1]
    # NumPy halves the work when it sees a matrix times its own transpose.
    products = left.vectors.reshape(-1, length) @ right.vectors.reshape(-1, length).T
    _finish(products, left.norms.ravel(), right.norms.ravel())
    return products.reshape(*left.norms.shape, *right.norms.shape)


@jit
def _shift(vectors: np.ndarray, origin: np.ndarray, norms: np.ndarray) -> None:
    for row in range(len(vectors)):
        vector, norm = vectors[row], np.float32(0)
        for k in range(len(origin)):
            vector[k] = shifted = vector[k] - origin[k]
            norm += shifted * shifted
        norms[row] = norm


@jit
def _finish(products: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    for i in range(len(left)):
        row, norm = products[i], left[i]
        for j in range(len(right)):
            row[j] = max(norm + right[j] - np.float32(2) * row[j], np.float32(0))
