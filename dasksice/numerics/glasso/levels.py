"""The walk down the penalties: split into components, warm-start each, solve it and check it."""

import math

import numpy as np

from dasksice.numerics.glasso.ascent import Tactics, ascend
from dasksice.numerics.glasso.block import empty_block
from dasksice.numerics.glasso.gap import duality_gap
from dasksice.numerics.glasso.walk import (
    begin_walk,
    extrapolate_dual,
    save_dual,
    save_precision,
    shrink_dual,
    warm_start,
    write_precision,
)
from dasksice.numerics.jit import jit

_FIRST_CROSSOVER = 48
_MAX_TIGHTENINGS = 5
# A penalty further than this factor below the last is reached in stages, for a sound warm start.
_LONGEST_STEP = 10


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
    walk, previous = begin_walk(covariance, penalties[levels[0]], order, wide)
    # A bare constant would make Numba compile the solver once more, for that value alone.
    place, tactics, last_step = 0, Tactics(np.intp(_FIRST_CROSSOVER), 1.1), 0.0
    while place < len(levels):
        index = levels[place]
        penalty = max(penalties[index], previous / _LONGEST_STEP)
        step, shrink = previous - penalty, penalty / previous
        gaps[index], converged[index], verified, stop = 0, True, True, 0
        while stop < len(order):
            first, stop = stop, stop + 1
            while walk.strengths[stop] > penalty:
                stop += 1
            if stop - first == 1:
                walk.precision[first][first] = 1 / (walk.covariance[first][first] + penalty)
                continue
            block = empty_block(room, stop - first)
            warm_start(block, walk, first, penalty, shrink)
            # A short step is no guide to a much longer one.
            reach = step / last_step
            if not (reach < 2 and extrapolate_dual(block, walk, first, penalty, reach)):
                shrink_dual(block, walk, first, shrink)
            # Inverting S magnifies its errors, so the reported gap can call for a closer solve.
            aim, enough = tolerance, 10 * tolerance * block.size
            for _ in range(_MAX_TIGHTENINGS):
                error, bound, tactics = ascend(block, aim, tactics)
                save_precision(block, walk, first)
                gap = duality_gap(walk, first, block.size, penalty, wide)
                if gap <= enough or not error <= aim:
                    break
                aim = 0.2 * error
            save_dual(block, walk, first)
            converged[index] &= error <= tolerance and not math.isnan(gap)
            verified &= gap <= enough
            gaps[index] += min(gap, bound) if gap > enough else gap
        previous, last_step = penalty, step
        if penalty == penalties[index]:
            write_precision(walk, order, precisions[index])
            if not (converged[index] and (verified or room.itemsize == wide.itemsize)):
                break
            place += 1
    return place
