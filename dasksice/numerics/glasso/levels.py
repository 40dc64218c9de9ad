"""The walk down the penalties: split into components, warm-start each, solve it and check it."""

import math
from typing import NamedTuple

import numpy as np

from dasksice.numerics.components import first_component
from dasksice.numerics.glasso.ascent import Tactics, ascend
from dasksice.numerics.glasso.block import Block, empty_block
from dasksice.numerics.glasso.gap import duality_gap
from dasksice.numerics.jit import jit
from dasksice.numerics.simd import Matrix, Row, matrix

WIDE_MATRICES = 4
_FIRST_CROSSOVER = 48
_MAX_TIGHTENINGS = 5
# A penalty further than this factor below the last is reached in stages, for a sound warm start.
_LONGEST_STEP = 10


class _Level(NamedTuple):
    """One penalty's problem and solution, in the covariance's own units."""

    covariance: np.ndarray
    penalty: float
    precision: np.ndarray
    dual: Matrix  # W off the diagonal, carried on from level to level.
    deviations: Row  # sqrt(W[k, k]) for each member of the component in hand.
    scales: Row  # Their reciprocals.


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
    channels, dual, rows = len(covariance), matrix(wide, 2), matrix(wide, 3)
    # At a penalty that no covariance exceeds, a diagonal W is the solution.
    previous = penalties[levels[0]]
    for i in range(channels):
        for k in range(i):
            dual[i][k] = dual[k][i] = 0
            previous = max(previous, abs(covariance[i, k]))
    earlier = precisions[levels[0]]
    for i in range(channels):
        earlier[i, i] = 1 / (covariance[i, i] + previous)
    # A bare constant would make Numba compile the solver once more, for that value alone.
    place, tactics = 0, Tactics(np.intp(_FIRST_CROSSOVER), 1.1)
    while place < len(levels):
        index = levels[place]
        penalty = max(penalties[index], previous / _LONGEST_STEP)
        level = _Level(covariance, penalty, precisions[index], dual, rows[0], rows[1])
        gaps[index], converged[index], verified, start = 0, True, True, 0
        while start < channels:
            members = first_component(covariance, penalty, order[start:])
            start += len(members)
            if len(members) == 1:
                k = members[0]
                level.precision[k, k] = 1 / (covariance[k, k] + penalty)
                continue
            block = empty_block(room, len(members))
            _warm_start(block, level, members, earlier, penalty / previous)
            # Inverting S magnifies its errors, so the reported gap can call for a closer solve.
            aim, enough = tolerance, 10 * tolerance * len(members)
            for _ in range(_MAX_TIGHTENINGS):
                error, bound, tactics = ascend(block, aim, tactics)
                _save(block, level, members)
                gap = duality_gap(covariance, level.precision, penalty, members, wide)
                if gap <= enough or not error <= aim:
                    break
                aim = 0.2 * error
            converged[index] &= error <= tolerance and not math.isnan(gap)
            verified &= gap <= enough
            gaps[index] += min(gap, bound) if gap > enough else gap
        previous, earlier = penalty, level.precision
        if penalty == penalties[index]:
            if not (converged[index] and (verified or room.itemsize == wide.itemsize)):
                break
            place += 1
    return place


@jit
def _warm_start(
    block: Block, level: _Level, members: np.ndarray, earlier: np.ndarray, shrink: float
) -> None:
    """Shrink the last W towards C, which keeps it positive definite and inside the smaller box."""
    covariance, deviations, scales = level.covariance, level.deviations, level.scales
    for a in range(block.size):
        k = members[a]
        deviations[a] = math.sqrt(covariance[k, k] + level.penalty)
        scales[a] = 1 / deviations[a]
        block.radii[a] = math.sqrt(level.penalty) * scales[a]
        # An upper bound, since the new W is at least `shrink` times the last.
        block.roots[a] = math.sqrt(earlier[k, k] / shrink) * deviations[a]
    for a in range(block.size):
        k = members[a]
        own, gain = scales[a], -scales[a] / earlier[k, k]
        for b in range(block.size):
            other, scale = members[b], own * scales[b]
            centre = covariance[k, other]
            block.covariance[a][b] = centre * scale
            block.dual[a][b] = (centre + shrink * (level.dual[k][other] - centre)) * scale
            block.coefficients[a][b] = earlier[k, other] * gain * deviations[b]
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
            if (across != 0) | (down != 0) | (precision[k, other] != 0):
                precision[k, other] = precision[other, k] = -0.5 * (across + down) * scale
        deviation = level.deviations[a]
        for b in range(block.size):
            level.dual[k][members[b]] = block.dual[a][b] * deviation * level.deviations[b]
