"""The training rows as the learner sees them: class codes, weights and folds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dasksice.errors import InputError

# Like the built-in `map`. The driver passes its thread pool's; a task on a worker stays serial.
Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Problem:
    """`labels` run from 0 to `classes` - 1. A row's `importance` multiplies C and its errors.

    Only the rows in `scored` count in cross-validation; the rest are augmented copies. If there
    is a mask `whiten_on`, the SVMs see the kernel whitened by the scatter of those rows.
    """

    labels: np.ndarray
    importance: np.ndarray
    folds: np.ndarray
    spread: Spread = map
    scored: slice = field(default_factory=lambda: slice(None))
    whiten_on: np.ndarray | None = None

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    def ridge(self, cost: float) -> np.ndarray:
        """What the L2 loss adds to the kernel's diagonal: 1 / C."""
        return 1 / (cost * self.importance)


def too_costly(cost: float) -> InputError:
    return InputError(f"C = {cost:g} is too large for a float32 kernel; lower it")


def balanced_importance(labels: np.ndarray) -> np.ndarray:
    """Row weights of mean 1 that give every class the same total."""
    counts = np.bincount(labels)
    return len(labels) / (len(counts) * counts[labels])
