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
        pulls = np.empty((len(kernel), *self.intercepts.shape))
        for row, into in zip(self._against_duals(kernel), pulls, strict=True):
            _pull(row, self.labels, self.duals, into)
        return pulls - pulls.transpose(0, 2, 1) + self.intercepts

    def scores(self, kernel: np.ndarray) -> np.ndarray:
        """Each class's margin in its worst duel.

        A class that wins all its duels is the only one with a positive score, as under voting.
        Where votes would tie, the class that lost most narrowly comes first.
        """
        return _worst_margins(self._against_duals(kernel), self.labels, self.duals, self.intercepts)

    def coefficients(self) -> np.ndarray:
        """The (rows, duels) signed weight of each row in the duel of each two classes a < b."""
        firsts, seconds = np.triu_indices(len(self.intercepts), 1)
        duals, labels = self.duals.astype(np.float32), self.labels[:, None]
        return duals[:, seconds] * (labels == firsts) - duals[:, firsts] * (labels == seconds)

    def _against_duals(self, kernel: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(kernel, np.float32)


@dataclass(frozen=True)
class MixtureMachine(Machine):
    """Duels between mixtures of the rows. `mixtures` is (rows, rows of `duals`)."""

    mixtures: np.ndarray

    @property
    def support(self) -> np.ndarray:
        return np.flatnonzero(self.mixtures.any(axis=1))

    def subset(self, rows: np.ndarray) -> "Machine":
        return replace(self, mixtures=self.mixtures[rows])

    def coefficients(self) -> np.ndarray:
        return self.mixtures @ super().coefficients()

    def _against_duals(self, kernel: np.ndarray) -> np.ndarray:
        return super()._against_duals(kernel @ self.mixtures)


@dataclass(frozen=True)
class LinearMachine:
    """One linear function of the kernel for each class: the classifier of a fixed-size model."""

    coefficients: np.ndarray
    intercepts: np.ndarray

    def scores(self, kernel: np.ndarray) -> np.ndarray:
        return kernel @ self.coefficients + self.intercepts


@jit
def _pull(row: np.ndarray, labels: np.ndarray, duals: np.ndarray, pulls: np.ndarray) -> None:
    """Set `pulls[a, b]` to how hard class a pulls at one `row` of the kernel in its duel with b."""
    pulls[:] = 0
    for p, value in enumerate(row):
        own, weights = pulls[labels[p]], duals[p]
        for rival in range(len(weights)):
            own[rival] += value * weights[rival]


@jit
def _worst_margins(
    kernel: np.ndarray, labels: np.ndarray, duals: np.ndarray, intercepts: np.ndarray
) -> np.ndarray:
    classes = len(intercepts)
    scores, pulls = np.empty((len(kernel), classes)), np.empty((classes, classes))
    for row in range(len(kernel)):
        _pull(kernel[row], labels, duals, pulls)
        for a in range(classes):
            # A class that had no rows loses even to itself.
            worst = -np.inf if intercepts[a, a] == -np.inf else np.inf
            for b in range(classes):
                if b != a:
                    worst = min(worst, pulls[a, b] - pulls[b, a] + intercepts[a, b])
            scores[row, a] = worst
    return scores
