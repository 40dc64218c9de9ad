"""Block coordinate ascent on the dual: maximise `logdet W` with W inside a box around C.

The best column of W, given the others, is the fit of a lasso regression. Solving each exactly
and then overshooting a little takes about four sweeps a penalty.
"""

import math
from typing import Any, NamedTuple

from dasksice.numerics.glasso.active_set import solve_directly
from dasksice.numerics.glasso.block import Block, multiply
from dasksice.numerics.glasso.coordinates import solve_by_coordinates
from dasksice.numerics.jit import jit
from dasksice.numerics.simd import (
    column,
    epsilon,
    lanes,
    larger,
    load,
    magnitude,
    smaller,
    store,
    total,
    unit,
    zeros,
)

_MAX_RELAXATION = 1.28
_MAX_SWEEPS = 1000
_MAX_STALLED_SWEEPS = 10


class Tactics(NamedTuple):
    """What one solve learns for the next."""

    # Above this support size coordinate descent is tried. Each failure raises it.
    crossover: Any
    # How far to overshoot. The slower the first sweeps, the further.
    relaxation: float


@jit
def ascend(block: Block, tolerance: float, tactics: Tactics) -> tuple[float, float, Tactics]:
    """Sweep until `log S` is within a relative `tolerance`, or rounding allows no better.

    Returns the relative error reached, which is infinite after a breakdown, the bound on the gap
    that vouches for it, and the tactics for the next solve.
    """
    size, roots = block.size, block.roots
    crossover, relaxation = tactics
    slack, gap, least, stalled = 0.003, math.inf, math.inf, 0
    for sweep in range(_MAX_SWEEPS):
        # Overshooting can, rarely, make W indefinite. So float64, the last resort, never does.
        stride = relaxation if sweep and epsilon(roots) > 1e-10 else 1.0
        change = stiffness = norm = 0.0
        for j in range(size):
            _set_limits(block, j, slack)
            solved = solve_directly(block, j, slack, crossover)
            if not (solved := solved or solve_by_coordinates(block, j, slack)):
                crossover += 2
                solved = solve_directly(block, j, slack, 2 * size + 4)
            change += _replace_column(block, j, stride) / stride**2
            if not (solved and roots[j] < math.inf):
                return math.inf, math.inf, tactics
            stiffness += roots[j] ** 2
            norm += _share_of_norm(roots[j], block.radii[j])
        norm, rounding = math.sqrt(norm), 2 * epsilon(roots) * stiffness
        # A gap of e^2 / 2 puts log S within e of the optimum's.
        goal = max(tolerance * norm, rounding) ** 2 / 2
        if sweep == 1:
            relaxation = min(1 + math.sqrt(change / (least + goal)), _MAX_RELAXATION)
        # The gap is about the next sweep's change, so there is no use in testing for it sooner.
        promising = change * min(change / least if sweep else 1, 0.1) <= 4 * goal
        least, stalled = min(least, change), 0 if change < least else stalled + 1
        last = stalled == _MAX_STALLED_SWEEPS or sweep == _MAX_SWEEPS - 1
        if promising or last:
            gap = _gap_bound(block)
            if gap <= goal or last:
                break
        slack = min(slack, 0.1 * math.sqrt(change) / size)
    return max(math.sqrt(2 * gap), rounding) / norm, gap, Tactics(crossover, relaxation)


@jit
def _share_of_norm(root: float, radius: float) -> float:
    """One channel's part of an estimate of `|log S|^2` that is free of the channels' units."""
    dependence = 2 * math.log(root)
    return max(dependence**2, dependence / 2) + min(radius**2, 0.5) ** 2 + 1e-4


@jit
def _set_limits(block: Block, j: int, slack: float) -> None:
    """Let column j pass its bounds by a weighted `slack`. Its diagonal entry has no bound."""
    radii, roots = block.radii, block.roots
    for i in range(0, block.size, lanes(radii)):
        allowance = slack / roots[j] / load(roots, i) + 2 * epsilon(radii)
        store(block.limits, i, radii[j] * load(radii, i) + allowance + 1e30 * unit(radii, j - i))


@jit
def _replace_column(block: Block, j: int, relaxation: float) -> float:
    """Move column j of W past the lasso's fit, and return the squared weighted distance to it."""
    duals, radii, roots = block.dual[j], block.radii, block.roots
    explained = change = zeros(duals)
    block.fitted[j] = 1
    for i in range(0, block.size, lanes(duals)):
        old, centre = load(duals, i), load(block.covariance[j], i)
        coefficients, radius = load(block.coefficients[j], i), radii[j] * load(radii, i)
        # Entries of the support are thrown against their bounds, so that they lie exactly there.
        new = old + relaxation * (load(block.fitted, i) - old) - 1e25 * coefficients
        new = smaller(larger(new, centre - radius), centre + radius)
        store(duals, i, new)
        explained = explained + new * coefficients
        moved = (new - old) * load(roots, i)
        change = change + moved * moved
    duals[j] = 1
    for i in range(block.size):
        block.dual[i][j] = duals[i]
    roots[j] = 1 / math.sqrt(1 - total(explained))
    return total(change) * roots[j] ** 2


@jit
def _gap_bound(block: Block) -> float:
    """An upper bound on the duality gap between S and W, from one sparse product.

    The gap is `sum(m - log(1 + m))` over the eigenvalues m of `S W - I`, plus `|S[i, j]|` times
    the room left to W[i, j] on that side. The first part is bounded through `sum(m ** 2)`.
    """
    size, radii, roots, step = block.size, block.radii, block.roots, lanes(block.dual)
    products, precisions = block.square, block.limits
    unused = squares = zeros(radii)
    for j in range(size):
        for i in range(0, size, step):
            across = (2 * unit(radii, j - i) - load(block.coefficients[j], i)) * roots[j] ** 2
            down = column(block.coefficients, j, i, size) * load(roots, i) * load(roots, i)
            entries = 0.5 * (across - down)
            store(precisions, i, entries)
            radius = radii[j] * load(radii, i) - 2 * epsilon(radii)
            offsets = load(block.dual[j], i) - load(block.covariance[j], i)
            unused = unused + larger(magnitude(entries) * radius - entries * offsets, 0)
        precisions[size] = 0
        multiply(block, precisions, products[j])
        products[j][j] -= 1
    for j in range(size):
        for i in range(0, size, step):
            squares = squares + load(products[j], i) * column(products, j, i, size)
    spread = math.sqrt(abs(total(squares)))
    return total(unused) + spread**2 / (2 * (1 - spread)) if spread < 1 else math.inf
