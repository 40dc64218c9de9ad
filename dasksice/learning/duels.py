"""The SVM and the enclosing sphere of every pair of classes, solved on one kernel matrix.

Dual coefficients are kept as (rows, classes): entry (p, c) belongs to row p in the duel between
its own class and class c. They are never negative, and they seed the next solve.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dasksice.learning.machine import Machine
from dasksice.learning.problem import Problem, too_costly
from dasksice.numerics.jit import jit
from dasksice.numerics.qp import solve_qp

# Pairs are dealt into batches of about this many rows: enough work to be worth a thread.
_BATCH_ROWS = 1200


class _Roster(NamedTuple):
    """The rows in class order, and where each class starts among them."""

    members: np.ndarray
    starts: np.ndarray


class Duels:
    """Solves all pairs among the `included` rows, each time starting from the last answer."""

    def __init__(self, problem: Problem, included: np.ndarray | None = None) -> None:
        self.problem = problem
        rows = np.arange(len(problem.labels)) if included is None else np.flatnonzero(included)
        classes = problem.classes
        counts = np.bincount(problem.labels[rows], minlength=classes)
        members = rows[np.argsort(problem.labels[rows], kind="stable")]
        self._roster = _Roster(members, np.concatenate([[0], np.cumsum(counts)]))
        self._pairs = np.argwhere(np.triu(np.outer(counts, counts), 1)).copy()
        self.margin_duals = np.zeros((len(problem.labels), classes))
        self.sphere_duals = np.zeros((len(problem.labels), classes))
        self._norms, self._radii = np.zeros((2, classes, classes))
        # A class with no rows loses every duel.
        self._intercepts = np.zeros((classes, classes))
        self._intercepts[:, counts == 0] = np.inf
        self._intercepts[counts == 0] = -np.inf

    def machine(self, kernel: np.ndarray, cost: float) -> Machine:
        """The one-vs-one L2-loss SVMs."""
        self._solve(_solve_margins, kernel, cost, self.margin_duals, self._norms, self._intercepts)
        return Machine(self.problem.labels, self.margin_duals, self._intercepts)

    def bound(self, kernel: np.ndarray, cost: float) -> float:
        """J, the sum over pairs of R^2 |w|^2.

        The radius is taken on K + I/C like the margin. On K alone, as the paper prints it, the
        bound would reward the most constant kernel.
        """
        self.machine(kernel, cost)
        self._solve(_solve_spheres, kernel, cost, self.sphere_duals, self._radii)
        return float(np.sum(self._radii * self._norms))

    def sensitivity(self) -> np.ndarray:
        """dJ/dK, (rows, rows), at the kernel last given to `bound`."""
        matrix = np.zeros((len(self.margin_duals),) * 2, np.float32)
        duals = (self.margin_duals, self.sphere_duals, self._norms, self._radii)
        _add_sensitivities(self._pairs, self._roster, *duals, matrix)
        return matrix

    def _solve(
        self, solver: Callable[..., None], kernel: np.ndarray, cost: float, *out: Any
    ) -> None:
        arguments = (self._roster, kernel, self.problem.ridge(cost), *out)
        visits = len(self._roster.members) * (self.problem.classes - 1)
        batches = np.array_split(self._pairs, np.clip(visits // _BATCH_ROWS, 1, 32))
        try:
            list(self.problem.spread(lambda pairs: solver(pairs, *arguments), batches))
        except np.linalg.LinAlgError:
            raise too_costly(cost) from None


@jit
def _pair(first: int, second: int, roster: _Roster) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of two classes, each row's rival class, and +1 for the first or -1."""
    members, starts = roster
    ours, theirs = starts[first + 1] - starts[first], starts[second + 1] - starts[second]
    rows, rivals = np.empty(ours + theirs, np.int64), np.empty(ours + theirs, np.int64)
    signs = np.empty(ours + theirs)
    for i in range(ours):
        rows[i], rivals[i], signs[i] = members[starts[first] + i], second, 1.0
    for i in range(ours, ours + theirs):
        rows[i], rivals[i], signs[i] = members[starts[second] + i - ours], first, -1.0
    return rows, rivals, signs


@jit
def _pick(duals: np.ndarray, rows: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    picked = np.empty(len(rows))
    for i in range(len(rows)):
        picked[i] = duals[rows[i], rivals[i]]
    return picked


@jit
def _put(duals: np.ndarray, rows: np.ndarray, rivals: np.ndarray, solution: np.ndarray) -> None:
    for i in range(len(rows)):
        duals[rows[i], rivals[i]] = abs(solution[i])


@jit
def _solve_margins(
    pairs: np.ndarray,
    roster: _Roster,
    kernel: np.ndarray,
    ridge: np.ndarray,
    duals: np.ndarray,
    norms: np.ndarray,
    intercepts: np.ndarray,
) -> None:
    for first, second in pairs:
        rows, rivals, signs = _pair(first, second, roster)
        free = _pick(duals, rows, rivals) > 0
        solution, multiplier = solve_qp(kernel, ridge, rows, signs, signs, 0.0, free)
        _put(duals, rows, rivals, solution)
        norms[first, second] = np.abs(solution).sum()
        intercepts[first, second], intercepts[second, first] = -multiplier, multiplier


@jit
def _solve_spheres(
    pairs: np.ndarray,
    roster: _Roster,
    kernel: np.ndarray,
    ridge: np.ndarray,
    duals: np.ndarray,
    radii: np.ndarray,
) -> None:
    for first, second in pairs:
        rows, rivals, _ = _pair(first, second, roster)
        halves = np.empty(len(rows))
        for i, row in enumerate(rows):
            halves[i] = (kernel[row, row] + ridge[row]) / 2
        free = _pick(duals, rows, rivals) > 0
        solution, multiplier = solve_qp(kernel, ridge, rows, halves, np.ones(len(rows)), 1.0, free)
        _put(duals, rows, rivals, solution)
        radii[first, second] = np.sum(solution * halves) - multiplier


@jit
def _add_sensitivities(
    pairs: np.ndarray,
    roster: _Roster,
    margin_duals: np.ndarray,
    sphere_duals: np.ndarray,
    norms: np.ndarray,
    radii: np.ndarray,
    matrix: np.ndarray,
) -> None:
    """Add each pair's |w|^2 (diag(a) - aa') - R^2 uu', from its sphere's a and its SVM's u."""
    for first, second in pairs:
        rows, rivals, signs = _pair(first, second, roster)
        margin, sphere = (
            signs * _pick(margin_duals, rows, rivals),
            _pick(sphere_duals, rows, rivals),
        )
        norm, radius = norms[first, second], radii[first, second]
        support = np.flatnonzero((margin != 0) | (sphere != 0))
        for i in support:
            row = matrix[rows[i]]
            row[rows[i]] += norm * sphere[i]
            for j in support:
                row[rows[j]] -= norm * sphere[i] * sphere[j] + radius * margin[i] * margin[j]
