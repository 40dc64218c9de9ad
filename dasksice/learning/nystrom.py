"""A classifier of fixed size: Nyström features of the learned kernel, and least squares on them.

Training needs only sums over rows, so it takes time linear in their number and no more memory.
"""

from collections.abc import Sequence

import numpy as np

from dasksice.learning.machine import LinearMachine

_LLOYD_STEPS = 15
# Directions weaker than this, relative to the kernel's largest entry, are float32 rounding.
_FLOOR = 3e-6


def landmark_mixtures(
    kernel: np.ndarray, labels: np.ndarray, keys: np.ndarray, count: int
) -> np.ndarray:
    """(landmarks, rows) shares that average each class's rows into clusters, by kernel k-means.

    A mean of several rows says more of a class than any one of them. `keys` order the rows.
    """
    classes = np.unique(labels)
    quotas = np.zeros(len(classes), np.int64)
    sizes = np.bincount(labels)[classes]
    for _ in range(min(count, len(labels))):
        quotas[np.argmin(np.where(quotas < sizes, quotas / np.sqrt(sizes), np.inf))] += 1
    mixtures = np.zeros((quotas.sum(), len(labels)), np.float32)
    for label, quota, stop in zip(classes, quotas.tolist(), quotas.cumsum(), strict=True):
        members = np.flatnonzero(labels == label)
        members = members[np.argsort(keys[members], kind="stable")]
        mixtures[stop - quota : stop, members] = _cluster(kernel[np.ix_(members, members)], quota)
    return mixtures


def _cluster(kernel: np.ndarray, count: int) -> np.ndarray:
    shares = np.eye(count, len(kernel))
    for _ in range(_LLOYD_STEPS):
        pull = shares @ kernel
        nearest = (np.sum(pull * shares, axis=1, keepdims=True) - 2 * pull).argmin(axis=0)
        members = nearest == np.arange(count)[:, None]
        filled = members.any(axis=1)
        shares[filled] = members[filled] / members[filled].sum(axis=1, keepdims=True)
    return shares


def feature_map(landmark_kernel: np.ndarray) -> np.ndarray:
    """The map from kernel values against the landmarks to features.

    Its columns sum to zero, so the linear kernel's terms in one row alone cancel here too.
    """
    centred = landmark_kernel.astype(np.float64)
    centred -= centred.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh((centred + centred.T) / 2)
    kept = values > _FLOOR * np.abs(landmark_kernel).max()
    return vectors[:, kept] / np.sqrt(values[kept])


def moments(
    features: np.ndarray, labels: np.ndarray, importance: np.ndarray, classes: int
) -> np.ndarray:
    """Weighted sums of products of [features, 1, targets], with targets of +1 and -1."""
    targets = np.where(labels[:, None] == np.arange(classes), 1.0, -1.0)
    rows = np.column_stack([features, np.ones(len(labels)), targets]) * np.sqrt(importance)[:, None]
    return rows.T @ rows


def solve(sums: np.ndarray, classes: int, cost: float) -> np.ndarray:
    """The (features + 1, classes) ridge solution. The last row is the unpenalised intercept."""
    size = len(sums) - classes
    ridge = np.diag(np.r_[np.full(size - 1, 1 / cost), 1e-12])
    return np.linalg.solve(sums[:size, :size] + ridge, sums[:size, size:])


def held_out_error(by_fold: Sequence[np.ndarray], classes: int, cost: float) -> float:
    """The squared error on each fold of the solution from the others, from their sums alone."""
    total, error = np.sum(by_fold, axis=0), 0.0
    for sums in by_fold:
        residual = np.vstack([solve(total - sums, classes, cost), -np.eye(classes)])
        error += np.sum(residual * (sums @ residual))
    return error


def as_machine(solution: np.ndarray, to_features: np.ndarray) -> LinearMachine:
    return LinearMachine(to_features @ solution[:-1], solution[-1])
