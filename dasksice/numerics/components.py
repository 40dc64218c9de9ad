"""Connected components of the graph that a symmetric matrix's large entries draw."""

import numpy as np

from dasksice.numerics.jit import jit


def node_order(size: int) -> np.ndarray:
    """A first `order` for `first_component`. Unsigned indices spare Numba the wrap-around."""
    return np.arange(size, dtype=np.uint32)


@jit
def first_component(links: np.ndarray, threshold: float, order: np.ndarray) -> np.ndarray:
    """Move the component of `order[0]` to the front of `order`, and return that front.

    Two nodes are linked where the magnitude of their entry exceeds `threshold`, or is NaN.
    """
    visited, size = 0, 1
    while visited < size:
        node = order[visited]
        for place in range(size, len(order)):
            other = order[place]
            if not abs(links[node, other]) <= threshold:
                order[place] = order[size]
                order[size] = other
                size += 1
        visited += 1
    return order[:size]
