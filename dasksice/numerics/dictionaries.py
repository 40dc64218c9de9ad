"""Dictionaries of vector atoms, learned the same way every time from the same rows."""

import numpy as np

from dasksice.numerics.coders import sparse_codes

_BATCH = 4096


def cluster_centres(vectors: np.ndarray, atoms: int, iterations: int) -> np.ndarray:
    """The float32 centres that k-means finds."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    # Several threads would add up their parts in whichever order they finish.
    with threadpool_limits(1, "openmp"):
        clusters = KMeans(atoms, max_iter=iterations, random_state=0).fit(vectors)
    return clusters.cluster_centers_.astype(np.float32)


def sparse_dictionary(
    vectors: np.ndarray, atoms: int, penalty: float, iterations: int
) -> tuple[np.ndarray, list[float]]:
    """Atoms no longer than 1 for `sparse_codes`, and the mean objective before each iteration.

    Exact codes alternate with one exact update of each atom in turn (Mairal et al. 2009).
    """
    from scipy.sparse import csr_array

    random = np.random.default_rng(0)
    vectors = vectors.astype(np.float32, copy=False)
    dictionary = unit_rows(random.choice(vectors, atoms, replace=False))
    objectives = []
    for _ in range(iterations):
        gram, objective = dictionary @ dictionary.T, 0.0
        usage, pull = np.zeros((atoms, atoms), np.float32), np.zeros_like(dictionary)
        for batch in np.array_split(vectors, -(-len(vectors) // _BATCH)):
            codes = csr_array(sparse_codes(batch @ dictionary.T, gram, penalty))
            usage += (codes.T @ codes).toarray()
            pull += codes.T @ batch
            objective += np.square(batch - codes @ dictionary).sum() / 2 + penalty * codes.sum()
        objectives.append(float(objective) / len(vectors))
        for k in range(atoms):
            if usage[k, k] == 0:
                dictionary[k] = unit_rows(random.choice(vectors))
            else:
                atom = dictionary[k] + (pull[k] - usage[k] @ dictionary) / usage[k, k]
                dictionary[k] = atom / max(np.linalg.norm(atom), 1)
    return dictionary, objectives


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Scaled to length 1 along the last axis. Zero stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return vectors / np.where(lengths > 0, lengths, 1)[..., None]
