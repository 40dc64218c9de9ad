"""The paper's Algorithm 1: level weights that minimise the radius-margin bound."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from dasksice.learning.duels import Duels
from dasksice.learning.problem import Problem
from dasksice.learning.tensor import KernelTensor
from dasksice.learning.weightings import Weighting, Weights

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

# The bound J at some weights, and dJ/dM.
Objective = Callable[[Weights], tuple[float, Weights]]

# The paper's I and tau.
ITERATIONS = 100
TOLERANCE = 1e-5
THINNING = 0.01
# How strongly fused descriptors are drawn towards equal shares.
EVENNESS = 0.3


def fused_kernel(tensors: Sequence[KernelTensor], weights: Weights) -> np.ndarray:
    """The kernel matrix summed over the descriptors that have weight."""
    pairs = zip(tensors, weights, strict=True)
    return reduce(np.add, (tensor.contract(block) for tensor, block in pairs if block.any()))


def radius_margin(tensors: Sequence[KernelTensor], problem: Problem, cost: float) -> Objective:
    """The sum over class pairs of R^2 |w|^2. A call makes two passes over the tensors."""
    duels = Duels(problem)

    def objective(weights: Weights) -> tuple[float, Weights]:
        bound = duels.bound(fused_kernel(tensors, weights), cost)
        sensitivity = duels.sensitivity()
        return bound, [tensor.gradient(sensitivity) for tensor in tensors]

    return objective


def evened(objective: Objective) -> Objective:
    """The bound times exp(`EVENNESS` (D |s|^2 - 1) / 2), for D descriptors with shares s.

    The bound leaves out one row at a time, never a subject, and its minimum is sparse. So alone it
    drops descriptors whose errors would have cancelled those of the rest. One that tells nothing
    still gets almost no weight. For a lone descriptor the factor is 1.
    """

    def penalised(weights: Weights) -> tuple[float, Weights]:
        bound, gradients = objective(weights)
        shares = np.array([block.sum() for block in weights])
        slopes = EVENNESS * len(shares) * shares
        factor = float(np.exp((slopes @ shares - EVENNESS) / 2))
        pairs = zip(gradients, slopes, strict=True)
        return factor * bound, [factor * (gradient + bound * slope) for gradient, slope in pairs]

    return penalised


def minimise(
    objective: Objective,
    weighting: Weighting,
    observe: Callable[[float, Weights], None] = lambda bound, weights: None,
) -> tuple[Weights, list[float]]:
    """The best weights found, and the bound at the start and after each iteration.

    Neighbouring levels are nearly alike, which stalls plain gradient steps; L-BFGS-B does not
    stall, never lets the bound rise, and leaves unused levels at exactly zero.
    """
    from scipy.optimize import minimize

    bounds: list[float] = []
    best = start = weighting.start()

    def relative_log_bound(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        if not parameters.any():
            parameters = start
        bound, gradients = objective(weighting.weights(parameters))
        if not bounds:
            accept(bound, parameters)
        return np.log(bound / bounds[0]), weighting.pull_back(parameters, gradients) / bound

    def accept(bound: float, parameters: np.ndarray) -> None:
        nonlocal best
        best = parameters.copy()
        bounds.append(bound)
        observe(bound, weighting.weights(best))

    def stepped(intermediate_result: "OptimizeResult") -> None:
        accept(bounds[0] * float(np.exp(intermediate_result.fun)), intermediate_result.x)

    minimize(
        relative_log_bound,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, None)] * len(start),
        callback=stepped,
        options={"maxiter": ITERATIONS, "ftol": TOLERANCE, "maxls": 8},
    )
    return weighting.weights(best), bounds


def thinned(objective: Objective, weighting: Weighting, weights: Weights, bound: float) -> Weights:
    """Weights on as few of the heaviest levels as come within `THINNING` of the `bound`.

    A kernel costs the square of its levels, and neighbouring levels add little to each other.
    """
    shares = np.concatenate([block.sum(axis=0) for block in weights])
    heaviest = np.argsort(-shares, kind="stable").tolist()
    for count in range(1, np.count_nonzero(shares)):
        fewer, bounds = minimise(objective, replace(weighting, barred=heaviest[count:]))
        if bounds[-1] <= (1 + THINNING) * bound:
            return fewer
    return weights
