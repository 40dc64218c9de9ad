"""Connected components of the graph that a symmetric matrix's large entries draw."""

import numpy as np

from dasksice.numerics.jit import jit
from dasksice.numerics.simd import Row


def node_order(size: int) -> np.ndarray:
    """A first `order` for `first_component`. Unsigned indices spare Numba the wrap-around."""
    return np.arange(size, dtype=np.uint32)


@jit
def first_component(links: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Move the component of `order[0]` to the front of `order`, and return that front.

    Two nodes are linked where their entry is not zero. For one graph, this beats `nested_order`.
    """
    visited, size = 0, 1
    while visited < size:
        node = order[visited]
        for place in range(size, len(order)):
            other = order[place]
            if links[node, other] != 0:
                order[place] = order[size]
                order[size] = other
                size += 1
        visited += 1
    return order[:size]


@jit
def nested_order(links: np.ndarray, order: np.ndarray, strengths: Row) -> None:
    """Arrange `order` so that the components at any threshold are runs of it (Prim's algorithm).

    `strengths[a]` becomes the largest link from `order[a]` to an earlier node, so a run ends
    wherever that is not above the threshold.
    """
    size = len(order)
    for place in range(size + 1):
        strengths[place] = 0
    for last in range(size - 1):
        row, best, most = links[order[last]], last + 1, 0.0
        for place in range(last + 1, size):
            strengths[place] = strength = max(strengths[place], abs(row[order[place]]))
            if strength > most:
                best, most = place, strength
        order[last + 1], order[best] = order[best], order[last + 1]
        strengths[last + 1], strengths[best] = strengths[best], strengths[last + 1]
