"""Any descriptor over a pyramid of overlapping windows (Cov3DJ)."""

from typing import Literal

import numpy as np
from pydantic import Field

from dasksice.descriptors.base import Description, Fitted, SeriesDescriptor
from dasksice.descriptors.wrapper import Wrapper
from dasksice.errors import InputError
from dasksice.features.schema import Schema


class Temporal(Wrapper):
    """The descriptor `of` the whole clip, then of 3 half-overlapping halves, 7 quarters and so on.

    The clip is smoothed, centred, sized and turned once, so its windows keep their places
    relative to each other. Windows join along the length, and each layer weighs the same.
    """

    kind: Literal["temporal"] = "temporal"
    depth: int = Field(3, ge=1, le=5)

    def shape(self, schema: Schema) -> tuple[int, int]:
        if schema.kind != "series":
            raise InputError("a temporal hierarchy is for sequences, and the data are images")
        levels, length = self.of.shape(schema)
        return levels, length * len(windows(1, self.depth))

    def transform(self, sequence: np.ndarray, schema: Schema, fitted: Fitted) -> Description:
        inner = self.of
        if isinstance(inner, SeriesDescriptor):
            whole, remaining = inner.prepare.split()
            sequence = whole.apply(sequence, schema)
            inner = inner.model_copy(update={"prepare": remaining})
        spans, weights = zip(*windows(len(sequence), self.depth), strict=True)
        parts = [inner.transform(sequence[span], schema, fitted) for span in spans]
        return Description.joined(parts, weights)


def windows(frames: int, depth: int) -> list[tuple[slice, float]]:
    """Each window, which is never empty, and its weight; the squared weights sum to 1."""
    found = []
    for layer in range(1, depth + 1):
        steps = 2**layer
        weight = (depth * (steps - 1)) ** -0.5
        for step in range(steps - 1):
            start, stop = step * frames // steps, -(-(step + 2) * frames // steps)
            found.append((slice(start, stop), weight))
    return found
