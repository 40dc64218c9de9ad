"""One-vs-one SVMs as plain arrays, and the one rule that turns their duels into class scores."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Machine:
    """`duals[p, c]` weighs row p, of class `labels[p]`, in its class's duel with class c.

    `intercepts[a, b]` is the offset of class a's margin over class b.
    """

    labels: np.ndarray
    duals: np.ndarray
    intercepts: np.ndarray

    @property
    def support(self) -> np.ndarray:
        """The rows that take part in some duel."""
        return np.flatnonzero(self.duals.any(axis=1))

    def subset(self, rows: np.ndarray) -> "Machine":
        return Machine(self.labels[rows], self.duals[rows], self.intercepts)

    def scores(self, kernel: np.ndarray) -> np.ndarray:
        """Each class's margin in its worst duel, from the kernel of new rows against ours.

        A class that wins all its duels is the only one with a positive score, as under voting.
        Where votes would tie, the class that lost most narrowly comes first.
        """
        classes = len(self.intercepts)
        pull = np.empty((len(kernel), classes, classes))
        for label in range(classes):
            members = np.flatnonzero(self.labels == label)
            pull[:, label] = kernel[:, members] @ self.duals[members]
        offsets = self.intercepts.copy()
        np.fill_diagonal(offsets, np.where(np.isneginf(offsets.diagonal()), -np.inf, np.inf))
        return (pull - pull.transpose(0, 2, 1) + offsets).min(axis=2)


@dataclass(frozen=True)
class LinearMachine:
    """One linear function of the kernel for each class: the classifier of a fixed-size model."""

    coefficients: np.ndarray
    intercepts: np.ndarray

    def scores(self, kernel: np.ndarray) -> np.ndarray:
        return kernel @ self.coefficients + self.intercepts
