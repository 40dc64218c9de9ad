"""From kernel tensors to one kernel: width and C by cross-validation, weights by the bound."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from dasksice.learning.problem import Problem
from dasksice.learning.radius_margin import (
    Objective,
    evened,
    fused_kernel,
    minimise,
    radius_margin,
    thinned,
)
from dasksice.learning.tensor import KernelTensor
from dasksice.learning.validation import accuracy, calibrate, held_out_scores
from dasksice.learning.weightings import Weighting, Weights


class Trial(NamedTuple):
    """The cross-validated accuracy of some weights at one width, with their best C."""

    accuracy: float
    width: float
    cost: float
    weights: Weights


class Tuned(NamedTuple):
    """The chosen trial, its kernel matrix, and the bound by iteration if weights were learned."""

    trial: Trial
    kernel: np.ndarray
    temperature: float
    bounds: list[float]


@dataclass(frozen=True)
class Tuner:
    """`tensors_at(width, reused)` gives a tensor a descriptor, for one pass or for many.

    `recall(inputs, compute)` may return what `compute` gave in an earlier run.
    """

    tensors_at: Callable[[float, bool], Sequence[KernelTensor]]
    problem: Problem
    weighting: Weighting
    widths: Sequence[float]
    costs: Sequence[float]
    recall: Callable[[Any, Callable[[], Any]], Any] = lambda inputs, compute: compute()

    def best_start(self, widths: Sequence[float]) -> Trial:
        """The best of the weighting's fixed candidates. Of those that tie, the first."""
        trials = []
        candidates = self.weighting.candidates()
        for width in widths:
            tensors = cache(partial(self.tensors_at, width, len(candidates) > 1))
            for weights in candidates:
                compute = partial(self._accuracies, tensors, weights)
                accuracies = self.recall(("trial", width, weights), compute)
                trials.append(self._trial(accuracies, width, weights))
        return max(trials, key=lambda trial: trial.accuracy)

    def tune(self, observe: Callable[[float, Weights], None], thin: bool) -> Tuned:
        """Choose the width, learn the weights while `observe` watches, and choose C for them.

        With `thin`, levels that hardly lower the bound are then dropped.
        """
        learned, candidates = self.weighting.learned, self.weighting.candidates()
        width, cost, weights = self.widths[0], self.costs[0], candidates[0]
        if len(self.widths) > 1 or len(self.costs if learned else candidates) > 1:
            _, width, cost, weights = self.best_start(self.widths)
        tensors = self.tensors_at(width, learned)
        bounds: list[float] = []
        if learned:
            bound = radius_margin(tensors, self.problem, cost)
            objective = evened(self._recalled(bound, width, cost))
            weights, bounds = minimise(objective, self.weighting, observe)
            if thin:
                weights = thinned(objective, self.weighting, weights, bounds[-1])
        kernel = fused_kernel(tensors, weights)
        scores = held_out_scores(kernel, self.problem, self.costs)
        trial = self._trial(accuracy(scores, self.problem), width, weights)
        scored = self.problem.scored
        chosen = scores[self.costs.index(trial.cost), scored]
        return Tuned(trial, kernel, calibrate(chosen, self.problem.labels[scored]), bounds)

    def _accuracies(
        self, tensors: Callable[[], Sequence[KernelTensor]], weights: Weights
    ) -> list[float]:
        scores = held_out_scores(fused_kernel(tensors(), weights), self.problem, self.costs)
        return accuracy(scores, self.problem).tolist()

    def _trial(self, accuracies: Any, width: float, weights: Weights) -> Trial:
        best = int(np.argmax(accuracies))
        return Trial(float(accuracies[best]), width, self.costs[best], weights)

    def _recalled(self, objective: Objective, width: float, cost: float) -> Objective:
        """Fed the same values, the optimiser retraces its steps, which is how it resumes."""

        def plain(weights: Weights) -> tuple[float, list[Any]]:
            bound, gradients = objective(weights)
            return bound, [gradient.tolist() for gradient in gradients]

        def recalled(weights: Weights) -> tuple[float, Weights]:
            bound, gradients = self.recall(("bound", width, cost, weights), partial(plain, weights))
            return bound, [np.array(gradient) for gradient in gradients]

        return recalled
