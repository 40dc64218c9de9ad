"""Each channel's zero and unit, learned from clips. Every clip counts the same, however long."""

from collections.abc import Iterable

import numpy as np

from dasksice.numerics.jit import jit


def learn_units(clips: Iterable[np.ndarray], centred: bool = False) -> dict[str, np.ndarray]:
    """The `offset` and `gain` that standardise; by the variance within clips if `centred`."""
    means, variances = [], []
    for clip in clips:
        mean, deviations = about_the_mean(clip)
        means.append(mean)
        variances.append(np.square(deviations).mean(axis=0))
    offset, between = about_the_mean(np.array(means))
    variance = np.mean(variances, axis=0)
    if not centred:
        variance += np.square(between).mean(axis=0)
    # A channel that never varied in training has no unit, so it is left out.
    return {"offset": offset, "gain": inverse_root(variance, at_zero=0)}


@jit
def about_the_mean(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean row and the deviations from it, which are exactly zero in a constant column."""
    first, shift = rows[0].copy(), np.zeros(rows.shape[1])
    deviations = np.empty(rows.shape)
    for row in range(len(rows)):
        for k in range(len(shift)):
            deviations[row, k] = deviation = rows[row, k] - first[k]
            shift[k] += deviation
    shift /= len(rows)
    for row in range(len(rows)):
        for k in range(len(shift)):
            deviations[row, k] -= shift[k]
    return first + shift, deviations


@jit
def scale_blocks(columns: np.ndarray, widths: np.ndarray, each_column: bool) -> np.ndarray:
    """Scale in place so that the sums of squares average 1 in each block, or are 1 in each column.

    Returns each block's root mean square from before. A size of zero counts as 1.
    """
    energies, sizes, start = np.zeros(columns.shape[1]), np.ones(len(widths)), 0
    for row in range(len(columns)):
        for k in range(len(energies)):
            energies[k] += columns[row, k] ** 2
    gains = np.ones(len(energies))
    for block, width in enumerate(widths):
        shared = energies[start : start + width].sum() / width
        if shared > 0:
            sizes[block] = np.sqrt(shared / len(columns))
        for k in range(start, start + width):
            if (energy := energies[k] if each_column else shared) > 0:
                gains[k] = 1 / np.sqrt(energy)
        start += width
    for row in range(len(columns)):
        for k in range(len(gains)):
            columns[row, k] *= gains[k]
    return sizes


def inverse_root(energies: np.ndarray, at_zero: float) -> np.ndarray:
    """The gains that bring these mean squares to 1."""
    gains = np.full(len(energies), float(at_zero))
    return np.divide(1, np.sqrt(energies), out=gains, where=energies > 0)
