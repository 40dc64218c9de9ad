"""Squared Euclidean distances by one float32 matrix product."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from dasksice.numerics.jit import jit

_ORIGIN_SAMPLE = 16
# BLAS copies its operands into panels, which for so few vectors costs more than multiplying.
_FEW_VECTORS = 12
# A square product is made in bands this tall. NumPy's own would be mirrored an entry at a time.
_BAND = 640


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
    ours, theirs = left.vectors.reshape(-1, length), right.vectors.reshape(-1, length)
    if 1 < len(ours) <= _FEW_VECTORS:
        products = _few_products(ours, theirs)
    elif ours.shape == theirs.shape and ours.ctypes.data == theirs.ctypes.data:
        products = _square_product(ours)
    else:
        products = ours @ theirs.T
    _finish(products, left.norms.ravel(), right.norms.ravel())
    return products.reshape(*left.norms.shape, *right.norms.shape)


def _square_product(vectors: np.ndarray) -> np.ndarray:
    products = np.empty((len(vectors),) * 2, np.float32)
    bands = [slice(start, start + _BAND) for start in range(0, len(vectors), _BAND)]
    for rows, columns in combinations_with_replacement(bands, 2):
        # NumPy halves the work when it sees a matrix times its own transpose.
        products[rows, columns] = tile = vectors[rows] @ vectors[columns].T
        if rows != columns:
            products[columns, rows] = tile.T
    return products


@jit
def _few_products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right.T` in tiles of two by four, which reads `right` from memory once."""
    products = np.empty((len(left) + 1, len(right) + 3), np.float32)
    last = len(right) - 1
    for j in range(0, len(right), 4):
        w, x = right[j], right[min(j + 1, last)]
        y, z = right[min(j + 2, last)], right[min(j + 3, last)]
        for i in range(0, len(left), 2):
            u, v = left[i], left[min(i + 1, len(left) - 1)]
            a = b = c = d = e = f = g = h = np.float32(0)
            for k in range(len(u)):
                a, b, c, d = a + u[k] * w[k], b + u[k] * x[k], c + u[k] * y[k], d + u[k] * z[k]
                e, f, g, h = e + v[k] * w[k], f + v[k] * x[k], g + v[k] * y[k], h + v[k] * z[k]
            for n, pair in enumerate(((a, e), (b, f), (c, g), (d, h))):
                products[i, j + n], products[i + 1, j + n] = pair
    return products[:-1, :-3].copy()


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
