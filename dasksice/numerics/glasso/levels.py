"""The walk down the penalties: split into components, warm-start each, solve it and check it."""

import math
from typing import NamedTuple

import numpy as np

from dasksice.numerics.components import first_component
from dasksice.numerics.glasso.ascent import ascend
from dasksice.numerics.glasso.block import Block, empty_block
from dasksice.numerics.glasso.gap import duality_gap
from dasksice.numerics.jit import jit
from dasksice.numerics.simd import Matrix, Row, matrix

WIDE_MATRICES = 4
_FIRST_CROSSOVER = 48
_MAX_TIGHTENINGS = 5


class _Level(NamedTuple):
    """One penalty's problem and solution, in the covariance's own units."""

    covariance: np.ndarray
    penalty: float
    precision: np.ndarray
    dual: Matrix  # W off the diagonal, carried on from level to level.
    scales: Row  # 1 / sqrt(W[k, k]) for each member of the component in hand.


@jit
def solve_levels(
    covariance: np.ndarray,
    penalties: np.ndarray,
    levels: np.ndarray,
    tolerance: float,
    precisions: np.ndarray,
    gaps: np.ndarray,
    converged: np.ndarray,
    order: np.ndarray,
    room: np.ndarray,
    wide: np.ndarray,
) -> int:
    """Fill in `levels`, whose penalties descend, and return how many went well.

    The arithmetic has the type of the scratch `room`; `wide` is float64 scratch. The first level
    that goes badly is filled in too, with a NaN gap if it is not positive definite, and ends the
    walk. `precisions` must start as zeros.
    """
    channels, dual = len(covariance), matrix(wide, 2)
    # At a penalty that no covariance exceeds, a diagonal W is the solution.
    previous = penalties[levels[0]]
    for i in range(channels):
        for k in range(i):
            dual[i][k] = dual[k][i] = 0
            previous = max(previous, abs(covariance[i, k]))
    # A bare constant would make Numba compile the solver once more, for that value alone.
    crossover, earlier = np.intp(_FIRST_CROSSOVER), precisions[levels[0]]
    for place in range(len(levels)):
        index = levels[place]
        level = _Level(covariance, penalties[index], precisions[index], dual, matrix(wide, 3)[0])
        for i in range(channels):
            level.precision[i, i] = 1 / (covariance[i, i] + level.penalty)
        gaps[index], converged[index], verified, start = 0, True, True, 0
        while start < channels:
            members = first_component(covariance, level.penalty, order[start:])
            start += len(members)
            if len(members) == 1:
                continue
            block = empty_block(room, len(members))
            _warm_start(block, level, members, earlier, level.penalty / previous)
            # Inverting S magnifies its errors, so the reported gap can call for a closer solve.
            aim, enough = tolerance, 10 * tolerance * len(members)
            for _ in range(_MAX_TIGHTENINGS):
                error, bound, crossover = ascend(block, aim, crossover)
                _save(block, level, members)
                gap = duality_gap(covariance, level.precision, level.penalty, members, wide)
                if gap <= enough or not error <= aim:
                    break
                aim = 0.2 * error
            converged[index] &= error <= tolerance and not math.isnan(gap)
            verified &= gap <= enough
            gaps[index] += min(gap, bound) if gap > enough else gap
        if not (converged[index] and (verified or room.itemsize == wide.itemsize)):
            return place
        previous, earlier = level.penalty, level.precision
    return len(levels)


@jit
def _warm_start(
    block: Block, level: _Level, members: np.ndarray, earlier: np.ndarray, shrink: float
) -> None:
    """Shrink the last W towards C, which keeps it positive definite and inside the smaller box."""
    covariance, scales = level.covariance, level.scales
    for a in range(block.size):
        k = members[a]
        scales[a] = 1 / math.sqrt(covariance[k, k] + level.penalty)
        block.radii[a] = math.sqrt(level.penalty) * scales[a]
        block.roots[a] = math.sqrt(earlier[k, k]) / scales[a]
    for a in range(block.size):
        k = members[a]
        for b in range(block.size):
            other, scale = members[b], scales[a] * scales[b]
            centre = covariance[k, other]
            block.covariance[a][b] = centre * scale
            block.dual[a][b] = (centre + shrink * (level.dual[k][other] - centre)) * scale
            block.coefficients[a][b] = -earlier[k, other] / earlier[k, k] * scales[a] / scales[b]
        block.dual[a][a], block.coefficients[a][a] = 1, 0


@jit
def _save(block: Block, level: _Level, members: np.ndarray) -> None:
    """Each entry of S off the diagonal is the mean of what its row and its column make it."""
    precision, scales, coefficients = level.precision, level.scales, block.coefficients
    for a in range(block.size):
        k, diagonal = members[a], np.float64(block.roots[a]) ** 2
        precision[k, k] = diagonal * scales[a] ** 2
        for b in range(a):
            other, scale = members[b], scales[a] * scales[b]
            across = coefficients[a][b] * diagonal
            down = coefficients[b][a] * np.float64(block.roots[b]) ** 2
            precision[k, other] = precision[other, k] = -0.5 * (across + down) * scale
            level.dual[k][other] = level.dual[other][k] = block.dual[a][b] / scale
