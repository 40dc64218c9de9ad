"""What is carried from one penalty to the next, and how a block starts from it and adds to it."""

import math
from typing import NamedTuple

import numpy as np

from dasksice.numerics.components import nested_order
from dasksice.numerics.elimination import clear, eliminate
from dasksice.numerics.glasso.block import Block, list_nonzeros
from dasksice.numerics.jit import jit
from dasksice.numerics.simd import Matrix, Row, indices, lanes, load, matrix, store

# The first two are left for the checks.
WIDE_MATRICES = 7


class Walk(NamedTuple):
    """Float64, in the covariance's own units, with the channels in `nested_order`."""

    covariance: Matrix
    precision: Matrix
    dual: Matrix  # W, off the diagonal.
    older: Matrix  # The same, one penalty earlier.
    strengths: Row
    deviations: Row  # sqrt(W[k, k]) for each member of the component in hand.
    scales: Row  # Their reciprocals.
    found: Row  # An index list, for scratch.


@jit
def begin_walk(
    covariance: np.ndarray, penalty: float, order: np.ndarray, wide: np.ndarray
) -> tuple[Walk, float]:
    """Start where the solution is diagonal, at `penalty` or above, and say where that is."""
    size, rows = len(covariance), matrix(wide, 6)
    squares = matrix(wide, 2), matrix(wide, 3), matrix(wide, 4), matrix(wide, 5)
    walk = Walk(*squares, rows[0], rows[1], rows[2], indices(rows[3]))
    nested_order(covariance, order, walk.strengths)
    for a in range(size):
        penalty = max(penalty, walk.strengths[a])
    for carried in (walk.precision, walk.dual, walk.older):
        clear(carried, size)
    for a in range(size):
        source, target = covariance[order[a]], walk.covariance[a]
        for b in range(size):
            target[b] = source[order[b]]
        walk.precision[a][a] = 1 / (target[a] + penalty)
    return walk, penalty


@jit
def warm_start(block: Block, walk: Walk, first: int, penalty: float, shrink: float) -> None:
    """Scale the component that begins at channel `first`, and take over its last regressions."""
    deviations, scales = walk.deviations, walk.scales
    for a in range(block.size):
        k = first + a
        deviations[a] = math.sqrt(walk.covariance[k][k] + penalty)
        scales[a] = 1 / deviations[a]
        block.radii[a] = math.sqrt(penalty) * scales[a]
        # An upper bound, since the new W is at least `shrink` times the last.
        block.roots[a] = math.sqrt(walk.precision[k][k] / shrink) * deviations[a]
    for a in range(block.size):
        centres, precisions = walk.covariance[first + a], walk.precision[first + a]
        own, gain = scales[a], -scales[a] / precisions[first + a]
        for b in range(block.size):
            block.covariance[a][b] = centres[first + b] * own * scales[b]
        for b in range(block.size):
            block.coefficients[a][b] = precisions[first + b] * gain * deviations[b]
        block.coefficients[a][a] = 0


@jit
def shrink_dual(block: Block, walk: Walk, first: int, shrink: float) -> None:
    """Move the last W towards C, which keeps it positive definite and inside the smaller box."""
    for a in range(block.size):
        centres, duals, own = walk.covariance[first + a], walk.dual[first + a], walk.scales[a]
        for b in range(block.size):
            centre = centres[first + b]
            block.dual[a][b] = (
                (centre + shrink * (duals[first + b] - centre)) * own * walk.scales[b]
            )
        block.dual[a][a] = 1


@jit
def extrapolate_dual(block: Block, walk: Walk, first: int, penalty: float, reach: float) -> bool:
    """Continue the line through the last two W, which starts closer if it is positive definite."""
    for a in range(block.size):
        centres, own = walk.covariance[first + a], walk.scales[a]
        duals, older = walk.dual[first + a], walk.older[first + a]
        for b in range(block.size):
            centre, last = centres[first + b], duals[first + b]
            offset = min(max(last + reach * (last - older[first + b]) - centre, -penalty), penalty)
            block.dual[a][b] = (centre + offset) * own * walk.scales[b]
        block.dual[a][a] = 1
        for b in range(0, block.size, lanes(block.dual)):
            store(block.square[a], b, load(block.dual[a], b))
        # A start that is only just definite would break down in float32.
        block.square[a][a] -= 0.25 * block.radii[a] ** 2
    return eliminate(block.square, block.size, block.spare, False)


@jit
def save_precision(block: Block, walk: Walk, first: int) -> None:
    """Each entry of S off the diagonal is the mean of what its row and its column make it."""
    precision, scales, members = walk.precision, walk.scales, block.members
    for a in range(block.size):
        for b in range(block.size):
            precision[first + a][first + b] = 0
    for a in range(block.size):
        coefficients = block.coefficients[a]
        own = np.float64(block.roots[a]) ** 2 * scales[a]
        precision[first + a][first + a] = own * scales[a]
        for place in range(list_nonzeros(coefficients, block.size, members)):
            b = members[place]
            entry = precision[first + a][first + b] - 0.5 * own * coefficients[b] * scales[b]
            precision[first + a][first + b] = precision[first + b][first + a] = entry


@jit
def save_dual(block: Block, walk: Walk, first: int) -> None:
    for a in range(block.size):
        duals, older, own = walk.dual[first + a], walk.older[first + a], walk.deviations[a]
        for b in range(block.size):
            older[first + b] = duals[first + b]
        for b in range(block.size):
            duals[first + b] = block.dual[a][b] * own * walk.deviations[b]


@jit
def write_precision(walk: Walk, order: np.ndarray, target: np.ndarray) -> None:
    """Put the entries that are not zero in their own channels' places."""
    for a in range(len(order)):
        source, row = walk.precision[a], target[order[a]]
        for place in range(list_nonzeros(source, len(order), walk.found)):
            row[order[walk.found[place]]] = source[walk.found[place]]
