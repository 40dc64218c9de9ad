"""One column's lasso, solved exactly by an active-set method.

With the support and its signs fixed, the lasso is a linear system. The inverse of that system is
formed once and then follows each channel that joins or leaves, by a rank-one update. Unlike
coordinate descent, this takes no longer when the channels are nearly collinear.
"""

import math
from typing import NamedTuple

import numpy as np

from dasksice.numerics.elimination import PANEL_ROWS, eliminate, mirror, row_length
from dasksice.numerics.glasso.block import Block, append, combine, pad
from dasksice.numerics.jit import jit
from dasksice.numerics.simd import (
    Matrix,
    Row,
    above,
    epsilon,
    gather,
    indices,
    lanes,
    load,
    magnitude,
    store,
    total,
    unit,
    zeros,
)

# Rounding can make a channel join and leave for ever. The next sweep takes up what is left.
_MAX_ROUNDS = 200
# Updates wear down an ill-conditioned inverse. A step that misses is repeated with a fresh one.
_MAX_REFINEMENTS = 3


class _Support(NamedTuple):
    """A slot for each channel of the support. A channel that leaves makes its slot blank."""

    members: Row
    weights: Row
    inverse: Matrix  # Of W among the members.
    signs: Row
    targets: Row  # The bound on which each member's entry of W must lie.
    residuals: Row
    steps: Row
    found: Row  # An index list, for scratch.


@jit
def solve_directly(block: Block, j: int, slack: float, most: int) -> bool:
    """Set `coefficients[j]` and `fitted`; or give up if the support may outgrow `most`."""
    spare, size, step = block.spare, block.size, lanes(block.dual)
    support = _Support(
        block.members,
        block.weights,
        inverse=block.square,
        signs=spare[PANEL_ROWS],
        targets=spare[PANEL_ROWS + 1],
        residuals=spare[PANEL_ROWS + 2],
        steps=spare[PANEL_ROWS + 3],
        found=indices(spare[PANEL_ROWS + 4]),
    )
    members, weights, fitted = support.members, support.weights, block.fitted

    count = _guess(block, j, support)
    refinements, allowance = 0, slack / block.roots[j] ** 2 + 4 * epsilon(fitted)
    if count > most:
        return False
    combine(block.dual, members, weights, count, size, fitted)
    inexact = True
    for _ in range(_MAX_ROUNDS):
        if inexact and not _invert(block, support, count):
            return False
        _advance(block, support, count)
        combine(block.dual, members, weights, count, size, fitted)
        inexact = False
        for a in range(0, count, step):
            residuals = load(support.targets, a) - gather(fitted, members, a)
            inexact |= above(magnitude(residuals), allowance) != 0
        strays, grown = _find_strays(block, j, support.found), False
        if count + strays // 2 > most:
            return False
        if strays:
            count, grown = _admit_worst(block, j, support, count, strays)
        if not grown:
            if not inexact or refinements == _MAX_REFINEMENTS:
                break
            refinements += 1

    coefficients = block.coefficients[j]
    for i in range(0, size, step):
        store(coefficients, i, zeros(coefficients))
    for a in range(count):
        coefficients[members[a]] = weights[a]
    coefficients[size] = 0
    return True


@jit
def _guess(block: Block, j: int, support: _Support) -> int:
    """Start from the entries of W on a bound, which reflect what the other columns have found."""
    covariances, duals, radii = block.covariance[j], block.dual[j], block.radii
    members, step = support.members, lanes(duals)
    count = 0
    for i in range(0, block.size, step):
        distance = magnitude(load(covariances, i) - load(duals, i)) - unit(duals, j - i)
        count = append(members, count, i, above(distance, 0.999 * radii[j] * load(radii, i)))
        store(support.signs, i, zeros(duals))
        store(support.targets, i, zeros(duals))
        store(support.weights, i, zeros(duals))
    for a in range(count):
        k = members[a]
        sign = np.copysign(np.float32(1), covariances[k] - duals[k])
        support.signs[a], support.targets[a] = sign, covariances[k] - sign * radii[j] * radii[k]
        support.weights[a] = sign * max(sign * block.coefficients[j][k], np.float32(0))
    return pad(members, count, block.size)


@jit
def _invert(block: Block, support: _Support, count: int) -> bool:
    dual, members, inverse = block.dual, support.members, support.inverse
    for a in range(0, count, 4):
        rows = dual[members[a]], dual[members[a + 1]], dual[members[a + 2]], dual[members[a + 3]]
        for r in range(4):
            store(inverse[a + r], a & -lanes(inverse), zeros(inverse))
        for b in range(row_length(inverse, a, count)):
            k = members[b]
            for r in range(4):
                inverse[a + r][b] = rows[r][k]
        # A blank slot needs a pivot too.
        for r in range(4):
            inverse[a + r][a + r] = 1
    definite = eliminate(inverse, count, block.spare, True)
    mirror(inverse, count)
    return definite


@jit
def _advance(block: Block, support: _Support, count: int) -> None:
    """Move to the optimum of the support, dropping each channel whose weight reaches zero."""
    weights, steps, residuals = support.weights, support.steps, support.residuals
    step = lanes(steps)
    for a in range(0, count, step):
        store(residuals, a, load(support.targets, a) - gather(block.fitted, support.members, a))
    while True:
        combine(support.inverse, block.slots, residuals, count, count, steps)
        share, blocker = 1.0, -1
        for start in range(0, count, step):
            ends = load(support.signs, start) * (load(weights, start) + load(steps, start))
            for place in range(append(support.found, 0, start, above(0 - ends, 0))):
                a = support.found[place]
                if -weights[a] / steps[a] <= share:
                    share, blocker = -weights[a] / steps[a], a
        for a in range(0, count, step):
            store(weights, a, load(weights, a) + share * load(steps, a))
            store(residuals, a, (1 - share) * load(residuals, a))
        if blocker < 0:
            return
        for a in range(0, count, step):
            store(steps, a, load(support.inverse[blocker], a))
        _update(support.inverse, count, steps, -1.0 / steps[blocker])
        support.members[blocker] = block.size
        weights[blocker] = residuals[blocker] = 0
        support.signs[blocker] = support.targets[blocker] = 0


@jit
def _find_strays(block: Block, j: int, found: Row) -> int:
    """List the channels whose fit lies past its limit."""
    count = 0
    for i in range(0, block.size, lanes(block.fitted)):
        distance = magnitude(load(block.covariance[j], i) - load(block.fitted, i))
        count = append(found, count, i, above(distance, load(block.limits, i)))
    return count


@jit
def _admit_worst(
    block: Block, j: int, support: _Support, count: int, strays: int
) -> tuple[int, bool]:
    """Add the channels furthest past their bounds, which often brings the others back inside."""
    covariances, fitted, limits = block.covariance[j], block.fitted, block.limits
    worst, grown = 0.0, False
    for place in range(strays):
        k = support.found[place]
        worst = max(worst, (abs(covariances[k] - fitted[k]) - limits[k]) * block.roots[k])
    for place in range(strays):
        k = support.found[place]
        offset = covariances[k] - fitted[k]
        if (abs(offset) - limits[k]) * block.roots[k] < 0.5 * worst:
            continue
        slot, present = count, False
        for a in range(count):
            slot = min(slot, a if support.members[a] == block.size else count)
            present |= support.members[a] == k
        if not present:
            count, grown = _admit(block, support, count, slot, k), True
            support.signs[slot] = sign = math.copysign(1.0, offset)
            support.targets[slot] = covariances[k] - sign * block.radii[j] * block.radii[k]
    return count, grown


@jit
def _admit(block: Block, support: _Support, count: int, slot: int, channel: int) -> int:
    """Put `channel` in a blank slot, or the first of four new ones; return the number of slots."""
    inverse, border, direction = support.inverse, support.residuals, support.steps
    step, stop = lanes(inverse), slot + 1
    if slot == count:
        count = stop = pad(support.members, count, block.size) + 4
        if slot % step == 0:
            for a in range(slot):
                store(inverse[a], slot, zeros(inverse))
    for start in range(0, count, step):
        store(border, start, gather(block.dual[channel], support.members, start))
        for a in range(slot, stop):
            store(inverse[a], start, zeros(inverse))
    combine(inverse, block.slots, border, count, count, direction)
    explained = zeros(inverse)
    for a in range(0, count, step):
        explained = explained + load(border, a) * load(direction, a)
        store(direction, a, load(direction, a) - unit(inverse, slot - a))
    _update(inverse, count, direction, 1.0 / (1.0 - total(explained)))
    support.members[slot], support.weights[slot] = channel, 0
    return count


@jit
def _update(inverse: Matrix, count: int, direction: Row, scale: float) -> None:
    for start in range(0, count, lanes(direction)):
        scaled = scale * load(direction, start)
        for a in range(count):
            store(inverse[a], start, load(inverse[a], start) + direction[a] * scaled)
