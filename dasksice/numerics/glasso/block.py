"""The working state of one connected component, and the list operations that share it."""

from typing import NamedTuple

import numpy as np

from dasksice.numerics.elimination import clear
from dasksice.numerics.jit import jit
from dasksice.numerics.simd import (
    Matrix,
    Row,
    above,
    indices,
    lanes,
    load,
    lowest_bit,
    magnitude,
    matrix,
    store,
    zeros,
)

BLOCK_MATRICES = 6


class Block(NamedTuple):
    """One component at one penalty, with its channels scaled so that W has a unit diagonal.

    Row and column `size` of every matrix are zero, so `size` serves as a blank in index lists.
    """

    size: int
    covariance: Matrix  # C.
    dual: Matrix  # W, positive definite, with |W - C|[i, j] <= radii[i] * radii[j].
    coefficients: Matrix  # Row j regresses channel j on the others: -S[j] / S[j, j].
    radii: Row
    roots: Row  # sqrt(S[j, j]). An error in W[i, j] counts in proportion to roots[i] * roots[j].
    fitted: Row  # W times the coefficients of the column being solved.
    limits: Row  # How far `fitted` may lie from that column of C.
    members: Row  # An index list, such as the column's support.
    weights: Row  # A number for each member.
    slots: Row  # 0, 1, 2, ...
    square: Matrix  # Scratch.
    spare: Matrix  # Scratch, a row at a time.


@jit
def empty_block(room: np.ndarray, size: int) -> Block:
    """Lay a block out in `scratch` of `BLOCK_MATRICES`, with its padding in place."""
    rows = matrix(room, 5)
    block = Block(
        size,
        covariance=matrix(room, 0),
        dual=matrix(room, 1),
        coefficients=matrix(room, 2),
        radii=rows[0],
        roots=rows[1],
        fitted=rows[2],
        limits=rows[3],
        members=indices(rows[4]),
        weights=rows[5],
        slots=indices(rows[6]),
        square=matrix(room, 3),
        spare=matrix(room, 4),
    )
    for padded in (block.covariance, block.dual, block.coefficients):
        clear(padded, size + 1)
    for i in range(size + 16):
        block.radii[i], block.roots[i], block.fitted[i], block.slots[i] = 0, 1, 0, i
    return block


@jit
def append(places: Row, count: int, start: int, bits: int) -> int:
    """Add `start + b` for each set bit b to a list of `count` indices; return its new length."""
    while bits:
        places[count] = start + lowest_bit(bits)
        count += 1
        bits &= bits - 1
    return count


@jit
def list_nonzeros(row: Row, size: int, places: Row) -> int:
    """List the entries of a padded row that are not zero, and return how many there are."""
    count = 0
    for start in range(0, size, lanes(row)):
        count = append(places, count, start, above(magnitude(load(row, start)), 0))
    return count


@jit
def pad(places: Row, count: int, blank: int) -> int:
    """Put a vector's worth of blanks after a list, and return its length in whole fours."""
    for place in range(count, count + 16):
        places[place] = blank
    return (count + 3) & -4


@jit
def combine(source: Matrix, rows: Row, weights: Row, count: int, width: int, out: Row) -> None:
    """`out[:width] = weights[:count] @ source[rows[:count]]`, with `count` a multiple of four."""
    for j in range(0, width, lanes(out)):
        store(out, j, zeros(out))
    for a in range(0, count, 4):
        r0, r1 = source[rows[a]], source[rows[a + 1]]
        r2, r3 = source[rows[a + 2]], source[rows[a + 3]]
        w0, w1, w2, w3 = weights[a], weights[a + 1], weights[a + 2], weights[a + 3]
        for j in range(0, width, lanes(out)):
            part = w0 * load(r0, j) + w1 * load(r1, j) + w2 * load(r2, j) + w3 * load(r3, j)
            store(out, j, load(out, j) + part)


@jit
def multiply(block: Block, row: Row, out: Row) -> None:
    """`out = row @ W`, for a sparse row whose entry `size` is finite."""
    members = block.members
    count = pad(members, list_nonzeros(row, block.size, members), block.size)
    for a in range(count):
        block.weights[a] = row[members[a]]
    combine(block.dual, members, block.weights, count, block.size, out)
