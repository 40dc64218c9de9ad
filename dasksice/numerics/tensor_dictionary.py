"""Sparse coding of third-order tensors (X) over low-rank atoms B (x) b: the slides' equation 13.

Each B is positive semi-definite, of low rank and of norm at most 1, and each b has length 1.
Tensors come as (n, d, d(d+1)/2) stacks of their packed symmetric slices. Atoms are never expanded.
"""

from typing import NamedTuple

import numpy as np

from dasksice.numerics.coders import sparse_codes
from dasksice.numerics.dictionaries import unit_rows
from dasksice.numerics.outer_powers import pack, unpack

_BATCH = 64
_ALTERNATIONS = 2


class TensorAtoms(NamedTuple):
    """Float32 packed `matrices` (B) and `vectors` (b), a row an atom."""

    matrices: np.ndarray
    vectors: np.ndarray

    def gram(self) -> np.ndarray:
        """<B (x) b, B' (x) b'> = <B, B'> <b, b'>, for all pairs of atoms."""
        return (self.matrices @ self.matrices.T) * (self.vectors @ self.vectors.T)

    def correlations(self, tensors: np.ndarray) -> np.ndarray:
        """The (tensors, atoms) inner products."""
        found = []
        for start in range(0, len(tensors), _BATCH):
            batch = tensors[start : start + _BATCH]
            products = batch.reshape(-1, batch.shape[2]) @ self.matrices.T
            found.append(
                np.einsum("ndk,kd->nk", products.reshape(*batch.shape[:2], -1), self.vectors)
            )
        return np.concatenate(found)


def slices(packed: np.ndarray, dimension: int) -> np.ndarray:
    """Packed symmetric third-order tensors, as stacks of their packed slices."""
    return pack(unpack(packed, dimension, 3), 2)


def tensor_dictionary(
    tensors: np.ndarray, atoms: int, rank: int, penalty: float, iterations: int
) -> tuple[TensorAtoms, list[float]]:
    """The atoms, and the mean of |X - sum alpha B (x) b|^2 / 2 + penalty sum(alpha) at each step.

    Every step is an exact minimisation over the codes, one B or one b, so none raises it.
    """
    random = np.random.default_rng(0)
    count, dimension, pairs = tensors.shape
    flat = tensors.reshape(count, -1)
    squares = np.einsum("ij,ij->i", flat, flat)
    learned = TensorAtoms(*(np.zeros((atoms, width), np.float32) for width in (pairs, dimension)))
    matrices, vectors = learned

    def seed(k: int, target: np.ndarray) -> None:
        start = unit_rows(target @ random.standard_normal(pairs))
        matrix, vectors[k] = _nearest_atom(target, start, rank)
        matrices[k] = unit_rows(matrix)

    for k, row in enumerate(np.resize(random.permutation(count), atoms)):
        seed(k, tensors[row])
    objectives = []
    for _ in range(iterations):
        correlations, gram = learned.correlations(tensors), learned.gram()
        codes = sparse_codes(correlations, gram, penalty)
        errors = squares + np.einsum("nk,nk->n", codes @ gram - 2 * correlations, codes)
        objectives.append(float(np.mean(errors / 2 + penalty * codes.sum(axis=1), dtype=float)))
        usage, unexplained = codes.T @ codes, iter(np.resize(np.argsort(-errors), atoms))
        for start in range(0, atoms, _BATCH):
            pulls = (codes[:, start : start + _BATCH].T @ flat).reshape(-1, dimension, pairs)
            for k, pull in enumerate(pulls, start):
                if usage[k, k] == 0:
                    row = next(unexplained)
                    seed(k, tensors[row] - _combined(learned, codes[row]))
                    continue
                own, usage[k, k] = usage[k, k], 0
                target = (pull - _combined(learned, usage[k])) / own
                matrices[k], vectors[k] = _nearest_atom(target, vectors[k], rank)
    return learned, objectives


def _combined(atoms: TensorAtoms, weights: np.ndarray) -> np.ndarray:
    used = np.flatnonzero(weights)
    return (atoms.vectors[used].T * weights[used]) @ atoms.matrices[used]


def _nearest_atom(
    target: np.ndarray, vector: np.ndarray, rank: int
) -> tuple[np.ndarray, np.ndarray]:
    """Improve on `vector` by alternating the best B for b with the best b for B."""
    for _ in range(_ALTERNATIONS):
        values, axes = np.linalg.eigh(unpack(vector @ target, len(vector), 2))
        # Turning b round negates the eigenvalues, so either end of them can serve.
        lowest, highest = np.maximum(-values[:rank], 0), np.maximum(values[-rank:], 0)
        if lowest @ lowest > highest @ highest:
            values, axes = lowest, axes[:, :rank]
        else:
            values, axes = highest, axes[:, -rank:]
        matrix = pack((axes * values) @ axes.T, 2) / max(np.linalg.norm(values), 1)
        vector = unit_rows(target @ matrix.astype(np.float32))
    return matrix, vector
