"""One-vs-one SVMs as plain arrays, and the one rule that turns their duels into class scores."""

from dataclasses import dataclass, replace

import numpy as np

from dasksice.numerics.jit import jit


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

    def margins(self, kernel: np.ndarray) -> np.ndarray:
        """(rows, classes, classes) margins in every duel, from the kernel against our rows."""
        pull = _pulls(np.ascontiguousarray(kernel, np.float32), self.labels, self.duals)
        return pull - pull.transpose(0, 2, 1) + self.intercepts

    def scores(self, kernel: np.ndarray) -> np.ndarray:
        """Each class's margin in its worst duel.

        A class that wins all its duels is the only one with a positive score, as under voting.
        Where votes would tie, the class that lost most narrowly comes first.
        """
        margins, own = self.margins(kernel), np.arange(len(self.intercepts))
        margins[:, own, own] = np.where(np.isneginf(self.intercepts.diagonal()), -np.inf, np.inf)
        return margins.min(axis=2)

    def coefficients(self) -> np.ndarray:
        """The (rows, duels) signed weight of each row in the duel of each two classes a < b."""
        firsts, seconds = np.triu_indices(len(self.intercepts), 1)
        duals, labels = self.duals.astype(np.float32), self.labels[:, None]
        return duals[:, seconds] * (labels == firsts) - duals[:, firsts] * (labels == seconds)


@dataclass(frozen=True)
class MixtureMachine(Machine):
    """Duels between mixtures of the rows. `mixtures` is (rows, rows of `duals`)."""

    mixtures: np.ndarray

    @property
    def support(self) -> np.ndarray:
        return np.flatnonzero(self.mixtures.any(axis=1))

    def subset(self, rows: np.ndarray) -> "Machine":
        return replace(self, mixtures=self.mixtures[rows])

    def margins(self, kernel: np.ndarray) -> np.ndarray:
        return super().margins(kernel @ self.mixtures)

    def coefficients(self) -> np.ndarray:
        return self.mixtures @ super().coefficients()


@dataclass(frozen=True)
class LinearMachine:
    """One linear function of the kernel for each class: the classifier of a fixed-size model."""

    coefficients: np.ndarray
    intercepts: np.ndarray

    def scores(self, kernel: np.ndarray) -> np.ndarray:
        return kernel @ self.coefficients + self.intercepts


@jit
def _pulls(kernel: np.ndarray, labels: np.ndarray, duals: np.ndarray) -> np.ndarray:
    """(rows, classes, classes): how hard the first class pulls in its duel with the second."""
    classes = duals.shape[1]
    pulls = np.zeros((len(kernel), classes, classes))
    support = [p for p in range(len(duals)) if duals[p].any()]
    for row in range(len(kernel)):
        for p in support:
            for rival in range(classes):
                pulls[row, labels[p], rival] += kernel[row, p] * duals[p, rival]
    return pulls
