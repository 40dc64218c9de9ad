"""Symmetric tensors of any order, packed to their unique entries.

A packed tensor holds the entries i <= j <= ... <= k, sorted by the last index first, each times
the root of how often it occurs. Dot products of packed tensors equal those of the full ones.
"""

from collections.abc import Iterator
from functools import lru_cache, reduce
from math import comb

import numpy as np

from dasksice.numerics.jit import jit
from dasksice.numerics.lanes import WIDTH, load, spread, store
from dasksice.numerics.simd import total

# Vectors are pooled this many at a time, to stay in the cache.
_BLOCK = 256


def packed_length(dimension: int, order: int) -> int:
    """How many unique entries a symmetric tensor has: C(K + r - 1, r)."""
    return comb(dimension + order - 1, order)


@lru_cache(maxsize=16)
def packed_indices(dimension: int, order: int) -> np.ndarray:
    """The (order, length) indices of the packed entries."""
    if order == 0:
        return np.empty((0, 1), np.intp)
    counts = [packed_length(last + 1, order - 1) for last in range(dimension)]
    leading = packed_indices(dimension, order - 1)[
        :, np.concatenate([np.arange(n) for n in counts])
    ]
    return np.ascontiguousarray(np.vstack([leading, np.repeat(np.arange(dimension), counts)]))


@lru_cache(maxsize=16)
def packing_weights(dimension: int, order: int) -> np.ndarray:
    """The root of each packed entry's multiplicity. Divide by it to get the plain entries."""
    indices = packed_indices(dimension, order)
    multiplicity = np.ones(indices.shape[1])
    for mode in range(1, order):
        multiplicity *= (mode + 1) / (indices[: mode + 1] == indices[mode]).sum(axis=0)
    return np.sqrt(multiplicity)


def mean_outer_power(vectors: np.ndarray, order: int) -> np.ndarray:
    """The packed float64 mean of the outer powers of (..., n, dimension) vectors.

    The dot product of two such means is the mean of (u . v)^order over all pairs of their vectors.
    Working memory does not grow with n.
    """
    *stack, count, dimension = vectors.shape
    if order == 1:
        return vectors.mean(axis=-2, dtype=np.float64)
    sets = vectors.reshape(-1, count, dimension)
    if order == 2:
        moments = reduce(np.add, (block @ block.swapaxes(1, 2) for block in _blocks(sets)))
        return pack(moments / count, 2).reshape(*stack, -1)
    leading = packed_indices(dimension, order - 1)
    offsets = np.array([packed_length(last, order) for last in range(dimension + 1)])
    sums = np.zeros((len(sets), offsets[-1]))
    for block in _blocks(sets):
        _add_products(block.reshape(len(sets), dimension, -1, WIDTH), leading, offsets, sums)
    return (sums * (packing_weights(dimension, order) / count)).reshape(*stack, -1)


def _blocks(sets: np.ndarray) -> Iterator[np.ndarray]:
    """Runs of (sets, n, dimension) vectors as (sets, dimension, m), padded to whole lanes."""
    for start in range(0, sets.shape[1], _BLOCK):
        run = sets[:, start : start + _BLOCK].swapaxes(1, 2)
        block = np.empty((*run.shape[:2], -(-run.shape[2] // WIDTH) * WIDTH))
        block[..., : run.shape[2]], block[..., run.shape[2] :] = run, 0
        yield block


@jit
def _add_products(
    features: np.ndarray, leading: np.ndarray, offsets: np.ndarray, sums: np.ndarray
) -> None:
    """Add to `sums` each product of the features in a column of `leading` with a later feature.

    `features` is (sets, dimension, groups, WIDTH), and the packed entries whose last index is k
    start at `offsets[k]`. Tiles of three leading products by two features fill the registers.
    """
    _, dimension, groups, _ = features.shape
    count = leading.shape[1]
    products = np.empty((3, groups, WIDTH))
    for which, rows in enumerate(features):
        for first in range(0, count, 3):
            for i in range(3):
                _multiply_rows(rows, leading, min(first + i, count - 1), products, i)
            for k in range(leading[-1, first], dimension, 2):
                tile = _tile(products, rows, k, min(k + 1, dimension - 1))
                for j in range(min(2, dimension - k)):
                    start = offsets[k + j] + first
                    for i in range(min(3, offsets[k + j + 1] - start)):
                        sums[which, start + i] += tile[3 * j + i]


@jit
def _multiply_rows(
    rows: np.ndarray, leading: np.ndarray, column: int, products: np.ndarray, slot: int
) -> None:
    for group in range(rows.shape[1]):
        product = spread(1.0)
        for mode in range(len(leading)):
            product = product * load(rows, (leading[mode, column], group))
        store(products, (slot, group), product)


@jit
def _tile(products: np.ndarray, rows: np.ndarray, first: int, second: int) -> tuple[float, ...]:
    """The dot products of all three `products` with row `first`, then with row `second`."""
    a = b = c = d = e = f = spread(0.0)
    for group in range(rows.shape[1]):
        x, y, z = load(products, (0, group)), load(products, (1, group)), load(products, (2, group))
        u, v = load(rows, (first, group)), load(rows, (second, group))
        a, b, c = a + x * u, b + y * u, c + z * u
        d, e, f = d + x * v, e + y * v, f + z * v
    return total(a), total(b), total(c), total(d), total(e), total(f)


@lru_cache(maxsize=8)
def _packed_positions(dimension: int, order: int) -> np.ndarray:
    """Where each entry of the flattened full tensor lies in the packed one."""
    indices = np.indices((dimension,) * order, np.min_scalar_type(dimension)).reshape(order, -1)
    positions = np.zeros(indices.shape[1], np.uint32)
    for mode, index in enumerate(np.sort(indices, axis=0), start=1):
        positions += np.array([packed_length(n, mode) for n in range(dimension)], np.uint32)[index]
    return positions


def unpack(packed: np.ndarray, dimension: int, order: int) -> np.ndarray:
    """The full (..., dimension, ..., dimension) tensors."""
    entries = (packed / packing_weights(dimension, order)).reshape(-1, packed.shape[-1])
    full = np.empty((len(entries), dimension**order))
    _gather(entries, _packed_positions(dimension, order), full)
    return full.reshape(packed.shape[:-1] + (dimension,) * order)


def pack(tensors: np.ndarray, order: int) -> np.ndarray:
    """Pack the symmetric part of the last `order` axes: the mean over their permutations."""
    dimension = tensors.shape[-1]
    full = np.ascontiguousarray(tensors, np.float64).reshape(-1, dimension**order)
    sums = np.zeros((len(full), packed_length(dimension, order)))
    _scatter(full, _packed_positions(dimension, order), sums)
    return (sums / packing_weights(dimension, order)).reshape(*tensors.shape[:-order], -1)


@jit
def _gather(entries: np.ndarray, positions: np.ndarray, full: np.ndarray) -> None:
    for tensor in range(len(full)):
        for i in range(len(positions)):
            full[tensor, i] = entries[tensor, positions[i]]


@jit
def _scatter(full: np.ndarray, positions: np.ndarray, sums: np.ndarray) -> None:
    for tensor in range(len(full)):
        for i in range(len(positions)):
            sums[tensor, positions[i]] += full[tensor, i]
