"""Logarithms of sparse positive definite matrices in float32, without an eigendecomposition.

On an interval [1 / k, 1], `log x` is close to `a + b x + c / x + sum(w / (x + t))` with a number of
terms that grows only as `log k`. So a matrix logarithm is a weighted sum of a few inverses.
"""

import math
from functools import cache

import numpy as np

from dasksice.numerics.components import first_component, node_order
from dasksice.numerics.elimination import clear, eliminate, mirror
from dasksice.numerics.jit import jit
from dasksice.numerics.simd import (
    Matrix,
    lanes,
    load,
    magnitude,
    matrix,
    scratch,
    store,
    total,
    unit,
    zeros,
)

# Nine shifts reach a condition number of 90,000, beyond which float32 is too coarse.
_MAX_SHIFTS = 9


def packed_logarithms(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vectorised logarithms of contiguous float64 (T, d, d), and which of them are done.

    A matrix that is not positive definite, or too ill-conditioned, is left to the caller.
    """
    count, size, _ = matrices.shape
    vectors, done = np.zeros((count, size * (size + 1) // 2), np.float32), np.ones(count, np.bool_)
    _pack_all(matrices, *_rules(), vectors, done, node_order(size), scratch(4, size, np.float32))
    return vectors, done


@cache
def _rules() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In row n: the largest k that n + 1 shifts serve to about 5e-6, the t, and (a, b, c, *w)."""
    counts = np.arange(1, _MAX_SHIFTS + 1)
    reaches = np.exp(1.35 * (counts + 1.5)) / 16
    shifts, weights = np.zeros((_MAX_SHIFTS, _MAX_SHIFTS)), np.zeros((_MAX_SHIFTS, _MAX_SHIFTS + 3))
    for row, (count, reach) in enumerate(zip(counts.tolist(), reaches, strict=True)):
        shifts[row, :count], weights[row, : count + 3] = _fit(count, reach)
    return reaches, shifts, weights


def _fit(count: int, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Least squares for the weights, with Gauss-Newton steps from geometrically spaced shifts."""
    logs = np.log(reach) * (np.cos(np.linspace(0, np.pi, 64)) - 1) / 2
    x = np.exp(logs)[:, None]
    moved = (16 * reach) ** (np.arange(1, count + 1) / (count + 1) - 0.5) / np.sqrt(reach)
    for _ in range(3):
        shifts = moved
        terms = shifts / (x + shifts)
        basis = np.hstack([np.ones_like(x), x, 1 / (reach * x), terms])
        weights = np.linalg.lstsq(basis, logs)[0]
        slopes = weights[3:] * terms * (1 - terms)
        moved = shifts * np.exp(np.linalg.lstsq(np.hstack([basis, slopes]), logs)[0][-count:])
    return shifts, weights * np.r_[1, 1, 1 / reach, shifts]


@jit
def _pack_all(
    matrices: np.ndarray,
    reaches: np.ndarray,
    shifts: np.ndarray,
    weights: np.ndarray,
    vectors: np.ndarray,
    done: np.ndarray,
    order: np.ndarray,
    room: np.ndarray,
) -> None:
    channels, source, result = len(order), matrix(room, 0), matrix(room, 1)
    for level in range(len(matrices)):
        whole, start = matrices[level], 0
        while start < channels and done[level]:
            members = first_component(whole, order[start:])
            size, largest = len(members), 0.0
            start += size
            for a in range(size):
                largest = max(largest, whole[members[a], members[a]])
            clear(source, size)
            for a in range(size):
                for b in range(size):
                    source[a][b] = whole[members[a], members[b]] / largest
            if size == 1:
                result[0][0], done[level] = 0, 0 < largest < math.inf
            else:
                done[level] = _logarithm(size, reaches, shifts, weights, room)
            for a in range(size):
                for b in range(a + 1):
                    i, k = min(members[a], members[b]), max(members[a], members[b])
                    entry = (
                        result[a][b] * math.sqrt(2) if b < a else result[a][a] + math.log(largest)
                    )
                    vectors[level, i * (2 * channels - 1 - i) // 2 + k] = entry


@jit
def _logarithm(
    size: int, reaches: np.ndarray, shifts: np.ndarray, weights: np.ndarray, room: np.ndarray
) -> bool:
    """Put the logarithm of matrix 0, whose diagonal is at most 1, in the lower part of matrix 1."""
    source, result, work, panel = matrix(room, 0), matrix(room, 1), matrix(room, 2), matrix(room, 3)
    _blend(result, size, 1.0, source, 0.0, source, 0.0)
    if not eliminate(result, size, panel, True):
        return False
    mirror(result, size)
    top = _eigenvalue_bound(source, size)
    condition, rule = top * _eigenvalue_bound(result, size), 0
    while not condition <= reaches[rule]:
        rule += 1
        if rule == len(reaches):
            return False
    a, b, c = weights[rule, 0], weights[rule, 1], weights[rule, 2]
    _blend(result, size, b / top, source, c * top, result, a + math.log(top))
    for term in range(rule + 1):
        shift = shifts[rule, term] * top
        _blend(work, size, 1 / (1 + shift), source, 0.0, source, shift / (1 + shift))
        eliminate(work, size, panel, True)
        _blend(result, size, 1.0, result, weights[rule, 3 + term] * top / (1 + shift), work, 0.0)
    return True


@jit
def _blend(out: Matrix, size: int, x: float, a: Matrix, y: float, b: Matrix, z: float) -> None:
    """`out = x a + y b + z I`, in the lower part."""
    for j in range(0, size, lanes(out)):
        for i in range(j, size):
            store(out[i], j, x * load(a[i], j) + y * load(b[i], j) + z * unit(out, i - j))


@jit
def _eigenvalue_bound(square: Matrix, size: int) -> float:
    """The smaller of the largest absolute row sum and the Frobenius norm."""
    largest, squares = 0.0, zeros(square)
    for i in range(size):
        sums = zeros(square)
        for j in range(0, size, lanes(square)):
            entries = load(square[i], j)
            sums, squares = sums + magnitude(entries), squares + entries * entries
        largest = max(largest, total(sums))
    return min(largest, math.sqrt(total(squares)))
