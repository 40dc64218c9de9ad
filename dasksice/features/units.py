"""Each channel's zero and unit, learned from clips. Every clip counts the same, however long."""

from collections.abc import Iterable

import numpy as np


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


def about_the_mean(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean row and the deviations from it, which are exactly zero in a constant column."""
    deviations = rows - rows[0]
    shift = deviations.sum(axis=0) / len(rows)
    deviations -= shift
    return rows[0] + shift, deviations


def inverse_root(energies: np.ndarray, at_zero: float) -> np.ndarray:
    """The gains that bring these mean squares to 1."""
    gains = np.full(len(energies), float(at_zero))
    return np.divide(1, np.sqrt(energies), out=gains, where=energies > 0)
