"""Frame features: the channels' values, how they change, and where in the clip a frame lies."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from dasksice.features.timing import shifted
from dasksice.numerics.pivots import pivot_map

Feature = Literal["values", "differences", "velocity", "lagged", "time"]


@dataclass(frozen=True)
class FrameFeatures:
    """A choice of features. Each makes one or more blocks of columns, in the order given."""

    features: tuple[Feature, ...]
    lags: tuple[int, ...]
    time_pivots: int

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
                    yield "velocity", (shifted(frames, -1) - shifted(frames, 1)) / 2
                case "lagged":
                    yield from ((f"lag{lag}", shifted(frames, lag)) for lag in self.lags)
                case "time":
                    yield "time", _time_block(len(frames), self.time_pivots)

    def names(self, channels: tuple[str, ...]) -> dict[str, list[str]]:
        """The name of each column, by block."""
        names = {}
        for block, _ in self.blocks(np.zeros((1, 1))):
            parts = range(self.time_pivots) if block == "time" else channels
            names[block] = [
                f"{part}" if block == "values" else f"{block}({part})" for part in parts
            ]
        return names


def _time_block(frames: int, pivots: int) -> np.ndarray:
    # Short clips repeat their lengths, and would spend a tenth of their time here.
    return (_remembered_pivots if frames <= 512 else _time_pivots)(frames, pivots)


def _time_pivots(frames: int, pivots: int) -> np.ndarray:
    return pivot_map((np.arange(frames) + 0.5) / frames, pivots, 1.2 / pivots, span=(0.0, 1.0))


_remembered_pivots = lru_cache(maxsize=256)(_time_pivots)
