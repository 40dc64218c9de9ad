"""The one quadratic programme behind both the L2-loss SVM and the smallest enclosing sphere.

    minimise u'Qu / 2 - b'u    subject to    sum(u) = total,  sign_i * u_i >= 0

with Q = kernel + diag(ridge). An active-set method solves it exactly, so the gradients built on
it are exact too, and a warm start usually needs one or two Cholesky factorisations. The equality
is eliminated, so the kernel need only be conditionally positive definite.
"""

import numpy as np

from dasksice.numerics.jit import jit

_SLACK = 1e-9
_FIRST_BATCH = 48


@jit
def solve_qp(
    kernel: np.ndarray,
    ridge: np.ndarray,
    rows: np.ndarray,
    linear: np.ndarray,
    signs: np.ndarray,
    total: float,
    free: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Solve over `rows` of the kernel, from the guess `free` of which variables are not zero.

    Returns u and the multiplier of the equality, which is (Qu - b)_i wherever u_i is not zero.
    """
    size = len(rows)
    if not free.any():
        free[:: max(1, size // _FIRST_BATCH)] = True
    solution, multiplier, lowest = np.zeros(size), 0.0, np.inf
    last_grown = free.copy()
    cautious = False
    while True:
        trial = _minimise_on(kernel, ridge, rows, linear, total, np.flatnonzero(free))
        wrong = signs * trial < 0
        if wrong.any():
            if cautious:
                _step_to_first_bound(solution, trial, wrong, free)
            else:
                free &= ~wrong
            continue
        gradient = _gradient(kernel, ridge, rows, linear, trial)
        value = np.sum(trial * (gradient - linear)) / 2
        if value >= lowest and not cautious:
            # Dropping every wrong sign at once overshot; one at a time always descends.
            cautious = True
            free[:] = last_grown
            continue
        solution, multiplier = trial, gradient[np.argmax(free)]
        if value >= lowest or not _free_worst(signs * (multiplier - gradient), free):
            return solution, multiplier
        lowest, cautious = value, False
        last_grown[:] = free


@jit
def _minimise_on(
    kernel: np.ndarray,
    ridge: np.ndarray,
    rows: np.ndarray,
    linear: np.ndarray,
    total: float,
    free: np.ndarray,
) -> np.ndarray:
    """The minimum over the `free` variables, signs ignored; the first takes up the equality."""
    first, others = free[0], free[1:]
    pivot, members = rows[first], rows[others]
    corner = kernel[pivot, pivot] + ridge[pivot]
    edge = np.empty(len(others))
    for i, member in enumerate(members):
        edge[i] = kernel[pivot, member]
    hessian = np.empty((len(others), len(others)))
    target = np.empty(len(others))
    for i, member in enumerate(members):
        row, shift = kernel[member], corner - edge[i]
        for j in range(i + 1):
            hessian[i, j] = row[members[j]] - edge[j] + shift
        hessian[i, i] += ridge[member]
        target[i] = linear[others[i]] - linear[first] + total * shift
    if len(others):
        # Only the lower triangle is filled, and only it is read.
        _substitute(np.linalg.cholesky(hessian), target)
    solution = np.zeros(len(rows))
    for i, other in enumerate(others):
        solution[other] = target[i]
    solution[first] = total - target.sum()
    return solution


@jit
def _substitute(factor: np.ndarray, target: np.ndarray) -> None:
    """Overwrite `target` with the solution of L L' x = target."""
    for i in range(len(target)):
        known = 0.0
        for j in range(i):
            known += factor[i, j] * target[j]
        target[i] = (target[i] - known) / factor[i, i]
    for i in range(len(target) - 1, -1, -1):
        solved = target[i] = target[i] / factor[i, i]
        for j in range(i):
            target[j] -= factor[i, j] * solved


@jit
def _gradient(
    kernel: np.ndarray, ridge: np.ndarray, rows: np.ndarray, linear: np.ndarray, point: np.ndarray
) -> np.ndarray:
    gradient = -linear
    for i, value in enumerate(point):
        if value != 0:
            row = kernel[rows[i]]
            gradient[i] += value * ridge[rows[i]]
            for j in range(len(rows)):
                gradient[j] += value * row[rows[j]]
    return gradient


@jit
def _step_to_first_bound(
    point: np.ndarray, trial: np.ndarray, wrong: np.ndarray, free: np.ndarray
) -> None:
    """Move `point` towards `trial` until a variable reaches zero, and fix that one there."""
    step, blocking = np.inf, 0
    for i in np.flatnonzero(wrong):
        reach = point[i] / (point[i] - trial[i])
        if reach < step:
            step, blocking = reach, int(i)
    point += max(step, 0.0) * (trial - point)
    point[blocking] = 0.0
    free[blocking] = False


@jit
def _free_worst(violations: np.ndarray, free: np.ndarray) -> bool:
    """Free the variables that most want to leave zero, and say whether there were any."""
    wanting = np.flatnonzero((violations > _SLACK) & ~free)
    # At most doubling the free set keeps the factorisations near the size of the answer.
    batch = max(_FIRST_BATCH, free.sum())
    for i in np.argsort(-violations[wanting])[:batch]:
        free[wanting[i]] = True
    return len(wanting) > 0
