"""Codes (phi) of vectors (x) over a dictionary of atoms (D).

Every coder takes the (vectors, atoms) correlations D x and the Gram matrix D D', never the atoms
themselves, and returns float32 (vectors, atoms) codes that are mostly zero.
"""

import numpy as np

from dasksice.numerics.jit import jit

# Both are a little above float32's rounding. The ridge lets atoms depend on each other.
_RIDGE = 1e-6
_TOLERANCE = 1e-5
_LOCALITY_RIDGE = 1e-4


def sparse_codes(correlations: np.ndarray, gram: np.ndarray, penalty: float) -> np.ndarray:
    """The non-negative lasso: minimise |x - phi D|^2 / 2 + penalty sum(phi) over phi >= 0."""
    targets = np.subtract(correlations, penalty, dtype=np.float32, order="C")
    _solve_in_place(targets, np.ascontiguousarray(gram, np.float32))
    return targets


def locality_codes(
    correlations: np.ndarray, gram: np.ndarray, squared_norms: np.ndarray, neighbours: int
) -> np.ndarray:
    """LLC (Wang et al. 2010): the weights, summing to 1, that best rebuild x from near atoms."""
    near, own = _nearest(correlations, gram, neighbours)
    scatter = gram[near[:, :, None], near[:, None, :]] - own[:, :, None] - own[:, None, :]
    scatter += squared_norms[:, None, None]
    diagonal = np.einsum("nii->ni", scatter)
    # The floor keeps the system solvable when x coincides with all its neighbours.
    floor = _RIDGE * squared_norms + np.finfo(np.float32).tiny
    diagonal += np.maximum(_LOCALITY_RIDGE * diagonal.sum(axis=1), floor)[:, None]
    weights = np.linalg.solve(scatter, np.ones((*near.shape, 1)))[..., 0]
    return _spread(weights, near, len(gram))


def soft_codes(
    correlations: np.ndarray, gram: np.ndarray, sigma: float, neighbours: int
) -> np.ndarray:
    """Weights in proportion to exp(-|x - atom|^2 / (2 sigma^2)) over the nearest atoms."""
    near, own = _nearest(correlations, gram, neighbours)
    closeness = own - gram.diagonal()[near] / 2
    weights = np.exp((closeness - closeness.max(axis=1, keepdims=True)) / sigma**2)
    return _spread(weights, near, len(gram))


def _nearest(
    correlations: np.ndarray, gram: np.ndarray, neighbours: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each vector's nearest atoms, and its float64 correlations with them."""
    near = np.empty((len(correlations), min(neighbours, len(gram))), np.intp)
    _select(np.subtract(correlations, gram.diagonal() / 2, dtype=np.float32, order="C"), near)
    return near, np.take_along_axis(correlations, near, axis=1).astype(np.float64)


def _spread(weights: np.ndarray, near: np.ndarray, atoms: int) -> np.ndarray:
    codes = np.zeros((len(near), atoms), np.float32)
    np.put_along_axis(codes, near, weights / weights.sum(axis=1, keepdims=True), axis=1)
    return codes


@jit
def _argmax(bits: np.ndarray) -> int:
    """Of float32 values viewed as int32, since only an integer maximum vectorises."""
    best = np.iinfo(np.int64).min
    for k in range(len(bits)):
        ordered = np.int64(bits[k] ^ ((bits[k] >> 31) & 0x7FFFFFFF))
        best = max(best, int((ordered << 32) | k))
    return best & 0xFFFFFFFF


@jit
def _select(scores: np.ndarray, best: np.ndarray) -> None:
    bits = scores.view(np.int32)
    for row in range(len(scores)):
        for rank in range(best.shape[1]):
            best[row, rank] = _argmax(bits[row])
            scores[row, best[row, rank]] = -np.inf


@jit
def _solve_in_place(targets: np.ndarray, gram: np.ndarray) -> None:
    """Lawson and Hanson's active-set method, with the Cholesky factor of the active atoms updated.

    The factor's diagonal holds reciprocals, and `forward` is the targets solved through it.
    """
    atoms = len(gram)
    active, factor = np.empty(atoms, np.intp), np.empty((atoms, atoms + 1))
    weights, forward, trial = np.empty(atoms), np.empty(atoms), np.empty(atoms)
    slopes = np.empty(atoms, np.float32)
    bits = slopes.view(np.int32)
    for target in targets:
        size, tolerance = 0, 0.0
        # Every step lowers the objective, so only rounding could reach this limit.
        for _ in range(4 * atoms):
            _slopes(target, gram, active, weights, size, slopes)
            entering = _argmax(bits)
            tolerance = max(tolerance, _TOLERANCE * slopes[entering])
            if not slopes[entering] > tolerance:
                break
            active[size], weights[size] = entering, 0
            _append(gram, active, size, factor)
            _substitute(factor, size, target[entering], forward)
            size += 1
            while True:
                leaving = _advance(factor, forward, size, trial, weights)
                if leaving < 0:
                    break
                size -= 1
                _remove(leaving, size, active, weights, factor)
                for i in range(leaving, size):
                    _substitute(factor, i, target[active[i]], forward)
        for k in range(atoms):
            target[k] = 0
        for i in range(size):
            target[active[i]] = weights[i]


@jit
def _slopes(
    target: np.ndarray,
    gram: np.ndarray,
    active: np.ndarray,
    weights: np.ndarray,
    size: int,
    slopes: np.ndarray,
) -> None:
    """How fast each inactive atom would lower the objective."""
    for k in range(len(slopes)):
        slopes[k] = target[k]
    for i in range(size):
        atom, weight = active[i], np.float32(weights[i])
        for k in range(len(slopes)):
            slopes[k] -= weight * gram[atom, k]
    for i in range(size):
        slopes[active[i]] = 0


@jit
def _substitute(factor: np.ndarray, row: int, value: float, solved: np.ndarray) -> None:
    """One row of a forward substitution."""
    rest = np.float64(value)
    for j in range(row):
        rest -= factor[row, j] * solved[j]
    solved[row] = rest * factor[row, row]


@jit
def _append(gram: np.ndarray, active: np.ndarray, size: int, factor: np.ndarray) -> None:
    atom, row = active[size], factor[size]
    ridge = _RIDGE * gram[atom, atom]
    pivot = gram[atom, atom] + ridge
    for i in range(size):
        _substitute(factor, i, gram[atom, active[i]], row)
        pivot -= row[i] * row[i]
    row[size] = 1 / np.sqrt(max(pivot, ridge))


@jit
def _advance(
    factor: np.ndarray, forward: np.ndarray, size: int, trial: np.ndarray, weights: np.ndarray
) -> int:
    """Move towards the active atoms' best weights. Return the first to reach zero, or -1."""
    for i in range(size):
        trial[i] = forward[i]
    leaving, step = -1, 1.0
    for i in range(size - 1, -1, -1):
        trial[i] = best = trial[i] * factor[i, i]
        for j in range(i):
            trial[j] -= best * factor[i, j]
        if best < 0 and weights[i] <= step * (weights[i] - best):
            leaving, step = i, weights[i] / (weights[i] - best)
    for i in range(size):
        weights[i] = max(weights[i] + step * (trial[i] - weights[i]), 0.0)
    return leaving


@jit
def _remove(
    leaving: int, size: int, active: np.ndarray, weights: np.ndarray, factor: np.ndarray
) -> None:
    """Delete one row of the factor, and rotate the `size` that remain back to a triangle."""
    for i in range(leaving, size):
        active[i], weights[i] = active[i + 1], weights[i + 1]
        for j in range(i + 1):
            factor[i, j] = factor[i + 1, j]
        factor[i, i + 1] = 1 / factor[i + 1, i + 1]
    for i in range(leaving, size):
        reciprocal = 1 / np.sqrt(factor[i, i] ** 2 + factor[i, i + 1] ** 2)
        cosine, sine = factor[i, i] * reciprocal, factor[i, i + 1] * reciprocal
        factor[i, i] = reciprocal
        for j in range(i + 1, size):
            left, right = factor[j, i], factor[j, i + 1]
            factor[j, i] = cosine * left + sine * right
            factor[j, i + 1] = cosine * right - sine * left
