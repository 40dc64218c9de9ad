"""Dynamic time warping (DTW) from one clip to many references at once."""

import numpy as np

from dasksice.numerics.jit import jit

# References are taken in groups whose frame costs fit in the cache.
_GROUP = 64


def stacked(references: np.ndarray) -> np.ndarray:
    """Lay out (references, frames, features) for `warping_distances`, padded to whole groups."""
    count, frames, features = references.shape
    padded = np.zeros((-(-count // _GROUP) * _GROUP, frames, features + 2), np.float32)
    padded[:count, :, :-2] = references
    padded[:count, :, -2] = 1
    padded[:count, :, -1] = np.square(references).sum(axis=2)
    return padded.reshape(-1, _GROUP, frames, features + 2).transpose(0, 3, 2, 1).copy()


def warping_distances(clip: np.ndarray, references: np.ndarray) -> np.ndarray:
    """The least mean squared frame distance along a monotone path, to each `stacked` reference.

    A step in both clips counts twice, so that every path has the same total weight.
    """
    groups, width, frames, _ = references.shape
    squares = np.square(clip).sum(axis=1, keepdims=True)
    # With these two columns, |x|^2 + |y|^2 - 2 x.y is one matrix product.
    rows = np.concatenate([-2 * clip, squares, np.ones_like(squares)], axis=1, dtype=np.float32)
    totals = np.empty((groups, _GROUP), np.float32)
    for group, total in zip(references, totals, strict=True):
        costs = (rows @ group.reshape(width, -1)).reshape(len(clip), frames, _GROUP)
        _cheapest_paths(costs, total)
    return totals.ravel() / (len(clip) + frames)


@jit
def _cheapest_paths(costs: np.ndarray, totals: np.ndarray) -> None:
    """The recurrence runs along the frames, so it is vectorised across the references."""
    steps, frames, count = costs.shape
    earlier, current = np.full((2, frames + 1, count), np.inf, np.float32)
    earlier[0] = 0
    for i in range(steps):
        for j in range(frames):
            both, ours, theirs = earlier[j], earlier[j + 1], current[j]
            cost, best = costs[i, j], current[j + 1]
            for k in range(count):
                alone = ours[k] if ours[k] < theirs[k] else theirs[k]
                together = both[k] + cost[k]
                best[k] = (together if together < alone else alone) + cost[k]
        earlier, current = current, earlier
        current[0] = np.inf
    for k in range(count):
        totals[k] = earlier[frames, k]
