"""The geometry of plots: numeric axes with round ticks, a line and a histogram."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_TICKS = 5


@dataclass(frozen=True)
class Axis:
    """From `low` to `high`, both multiples of `step`. Calling it gives a place in percent."""

    low: float
    high: float
    step: float

    @classmethod
    def spanning(cls, values: Sequence[float]) -> "Axis":
        low, high = min(values), max(values)
        rough = ((high - low) or abs(high) / 10 or 1) / _TICKS
        power = 10 ** math.floor(math.log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return cls(min(first, last - 1) * step, last * step, step)

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    @property
    def ticks(self) -> list[float]:
        first, last = round(self.low / self.step), round(self.high / self.step)
        return [number * self.step for number in range(first, last + 1)]


def histogram(values: Sequence[float], axis: Axis, bins: int = 40) -> list[tuple[float, ...]]:
    """The left edge, width and height, all in percent, of each bar that is not empty."""
    counts = np.histogram([axis(value) for value in values], bins, (0, 100))[0]
    return [
        (100 * number / bins, 100 / bins, round(100 * count / counts.max(), 1))
        for number, count in enumerate(counts.tolist())
        if count
    ]
