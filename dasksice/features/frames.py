"""Frame features: the channels' values, how they change, and where in the clip a frame lies."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dasksice.features.timing import progress, shifted, velocity
from dasksice.numerics.pivots import pivot_map

Feature = Literal["values", "differences", "velocity", "lagged", "time"]


@dataclass(frozen=True)
class FrameFeatures:
    """A choice of features. Each makes one or more blocks of columns, in the order given."""

    features: tuple[Feature, ...]
    lags: tuple[int, ...]
    speed_power: float
    time_pivots: int
    pace: float

    def blocks(self, frames: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """Each block's name and (frames, width) columns. The clip's ends are held."""
        for feature in self.features:
            match feature:
                case "values":
                    yield "values", frames
                case "differences":
                    yield "backward", frames - shifted(frames, 1)
                    yield "forward", shifted(frames, -1) - frames
                case "velocity":
                    for lag in self.lags:
                        yield f"velocity{lag}", velocity(frames, lag, self.speed_power)
                case "lagged":
                    yield from ((f"lag{lag}", shifted(frames, lag)) for lag in self.lags)
                case "time":
                    times, count = progress(frames, self.pace), self.time_pivots
                    yield "time", pivot_map(times, count, 1.2 / count, span=(0.0, 1.0))

    def names(self, channels: tuple[str, ...]) -> dict[str, list[str]]:
        """The name of each column, by block."""
        names = {}
        for block, _ in self.blocks(np.zeros((1, 1))):
            parts = range(self.time_pivots) if block == "time" else channels
            names[block] = [
                f"{part}" if block == "values" else f"{block}({part})" for part in parts
            ]
        return names
