"""Within-class whitening: directions in which rows of one class differ count for less.

A duel sees two classes only, so it cannot learn from the others that a direction is mere style.
In the kernel's feature space, with S the scatter within all classes, distances are measured by
(I + S / r)^-1. With A the matrix that takes each row's class mean away, the kernel becomes

    K - K A (A K A + r I)^-1 A K
"""

from dataclasses import dataclass

import numpy as np

from dasksice.learning.machine import Machine, MixtureMachine

# r, as a share of a row's mean squared distance from the mean of its class.
SHRINKAGE = 0.5
# Relative to the kernel's largest entry, what float32 rounding may add to each.
_ROUNDING = 1e-5


@dataclass(frozen=True)
class Whitening:
    """Learned from `rows` of a kernel, which have these `labels`.

    With `factor` L such that L L' = A K A + r I, the columns of L^-1 A K are `loadings` plus
    their `centre`. Leaving that out changes no SVM, and keeps float32 from cancelling.
    """

    rows: np.ndarray
    labels: np.ndarray
    factor: np.ndarray
    loadings: np.ndarray
    centre: np.ndarray

    @classmethod
    def learn(cls, kernel: np.ndarray, labels: np.ndarray, included: np.ndarray) -> "Whitening":
        """From the `included` rows. No other row's label is read."""
        from scipy.linalg import cholesky, solve_triangular

        rows, labels = np.flatnonzero(included), labels[included]
        deviations = _less_class_means(kernel[rows], labels)
        scatter = _less_class_means(deviations.T[rows], labels)
        floor = _ROUNDING * np.sqrt(len(rows)) * max(kernel.max(), -kernel.min())
        scatter[np.diag_indices_from(scatter)] += max(SHRINKAGE * scatter.diagonal().mean(), floor)
        factor = cholesky(scatter, lower=True, check_finite=False)
        loadings = solve_triangular(factor, deviations, lower=True, check_finite=False)
        centre = loadings.mean(axis=1)
        loadings -= centre[:, None]
        return cls(rows, labels, factor, loadings, centre)

    def whitened(self, kernel: np.ndarray) -> np.ndarray:
        """The new form of the kernel that it was learned from."""
        within = self.loadings.T @ self.loadings
        return np.subtract(kernel, within, out=within)

    def absorbed(self, machine: Machine) -> MixtureMachine:
        """A `machine` that was trained on the whitened kernel, made to take the plain one."""
        from scipy.linalg import solve_triangular

        support = machine.support
        machine, loadings = machine.subset(support), self.loadings[:, support]
        within = solve_triangular(self.factor, loadings, lower=True, trans="T", check_finite=False)
        mixtures = np.zeros((self.loadings.shape[1], len(support)), np.float32)
        mixtures[self.rows] -= _less_class_means(within, self.labels)
        mixtures[support, np.arange(len(support))] += 1
        (intercepts,) = machine.margins(self.centre[None] @ loadings)
        return MixtureMachine(machine.labels, machine.duals, intercepts, mixtures)


def _less_class_means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    for label in np.unique(labels):
        members = values[labels == label]
        values[labels == label] = members - members.mean(axis=0, dtype=np.float64)
    return values
