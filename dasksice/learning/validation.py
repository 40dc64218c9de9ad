"""Cross-validation on the training rows: the scores it yields, and what is learned from them."""

from collections.abc import Sequence

import numpy as np

from dasksice.learning.duels import Duels
from dasksice.learning.problem import Problem
from dasksice.learning.whitening import Whitening

_TEMPERATURES = (0.02, 20.0)


def held_out_scores(kernel: np.ndarray, problem: Problem, costs: Sequence[float]) -> np.ndarray:
    """(costs, rows, classes) scores of each row by the SVMs that did not train on its fold."""
    scores = np.empty((len(costs), len(kernel), problem.classes), np.float32)
    warm_start = np.zeros((len(kernel), problem.classes))
    for fold in np.unique(problem.folds):
        held_out, seen = problem.folds == fold, kernel
        if problem.whiten_on is not None and (included := problem.whiten_on & ~held_out).any():
            seen = Whitening.learn(kernel, problem.labels, included).whitened(kernel)
        duels = Duels(problem, ~held_out)
        duels.margin_duals[~held_out] = warm_start[~held_out]
        for step, position in enumerate(np.argsort(costs)[::-1]):
            scores[position, held_out] = duels.machine(seen, costs[position]).scores(seen[held_out])
            if step == 0:
                warm_start = duels.margin_duals.copy()
    return scores


def accuracy(scores: np.ndarray, problem: Problem) -> np.ndarray:
    """The share of rows, by importance, whose own class has the highest of the `scores`."""
    right = (scores.argmax(axis=-1) == problem.labels) & np.isfinite(scores.max(axis=-1))
    importance = problem.importance[problem.scored]
    # Rounded, so that a tie does not depend on the order of summation.
    return np.round(right[..., problem.scored] @ importance / importance.sum(), 12)


def probabilities(scores: np.ndarray, temperature: float) -> np.ndarray:
    """The softmax of class scores. It keeps their order, so it agrees with the prediction."""
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)) / temperature)
    return odds / odds.sum(axis=1, keepdims=True)


def calibrate(scores: np.ndarray, labels: np.ndarray) -> float:
    """The temperature at which held-out `scores` give the true labels the most likelihood."""
    from scipy.optimize import minimize_scalar

    own = scores[np.arange(len(labels)), labels]
    usable = np.isfinite(own)
    if not usable.any():
        return 1.0
    gaps = scores[usable].astype(np.float64) - own[usable, None]
    # Platt's correction: a run of n right answers earns (n + 1) / (n + 2), not certainty.
    doubt = gaps[np.isfinite(gaps)].mean() / (len(gaps) + 2)
    top = gaps.max(axis=1)
    gaps -= top[:, None]

    def loss(log_temperature: float) -> float:
        sharpness = np.exp(-log_temperature)
        spread = np.log(np.exp(sharpness * gaps).sum(axis=1))
        return float(spread.mean() + sharpness * (top.mean() - doubt))

    best = minimize_scalar(loss, bounds=np.log(_TEMPERATURES), options={"xatol": 1e-4})
    return float(np.exp(best.x))
