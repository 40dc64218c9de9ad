"""A skeleton seen from the front, and a class's strongest connections between its joints."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dasksice.features.skeletons import Skeleton

MOST_EDGES = 14
_HEIGHT, _PADDING = 200, 10
# A body at rest is narrow. Widened, the edges among its arms and trunk can be told apart.
_BROADENING = 2.0


class Edge(NamedTuple):
    """Two joints, and the strength of their link relative to the strongest, with its sign."""

    start: int
    end: int
    strength: float


@dataclass(frozen=True, eq=False)
class StickFigure:
    """`points` are the joints' (x, y) places in the drawing."""

    skeleton: Skeleton
    points: np.ndarray

    @classmethod
    def of(cls, skeleton: Skeleton, clips: Sequence[np.ndarray]) -> "StickFigure":
        """In the layout's pose at rest, or else in the mean pose of the `clips`."""
        if skeleton.pose:
            pose = np.array(skeleton.pose)
        else:
            pose = np.concatenate(clips).mean(axis=0, dtype=np.float64)
        pose = pose.reshape(len(skeleton.joints), -1)
        points = pose[:, [skeleton.level_axes[0], skeleton.up_axis]]
        points *= _BROADENING if skeleton.pose else 1, 1 if "-" in skeleton.up else -1
        if skeleton.pose and skeleton.people == 2:
            points[len(points) // 2 :, 0] += 1.2 * np.ptp(points[:, 0])
        points -= points.min(axis=0)
        scale = (_HEIGHT - 2 * _PADDING) / (points.max() or 1)
        return cls(skeleton, (points * scale + _PADDING).round(1))

    @property
    def size(self) -> list[float]:
        return (self.points.max(axis=0) + _PADDING).round(1).tolist()

    @property
    def bones(self) -> str:
        """An SVG path."""
        ends = (self.points[self.skeleton.indices(bone)] for bone in self.skeleton.bones)
        return "".join("M{} {}L{} {}".format(*pair.ravel()) for pair in ends)

    def arc(self, edge: Edge) -> str:
        """An SVG path that bows, so that it hides no bone."""
        start, end = self.points[[edge.start, edge.end]]
        bend = (start + end) / 2 + 0.2 * (end - start)[::-1] * (1, -1)
        return "M{} {}Q{} {} {} {}".format(*start, *bend.round(1), *end)


def strongest_edges(correlations: np.ndarray, joints: np.ndarray) -> list[Edge]:
    """The weakest first. Two joints are as linked as any two of their features, at the most.

    `joints` gives the joint of each row of `correlations`, or -1.
    """
    rows, columns = np.nonzero((joints[:, None] >= 0) & (joints[:, None] < joints))
    values = correlations[rows, columns]
    order = np.argsort(-np.abs(values), kind="stable")[: np.count_nonzero(values)]
    pairs = joints[rows[order]] * (joints.max() + 1) + joints[columns[order]]
    best = order[np.sort(np.unique(pairs, return_index=True)[1])[:MOST_EDGES]]
    return [
        Edge(joints[rows[n]], joints[columns[n]], float(values[n] / abs(values[best[0]])))
        for n in best[::-1]
    ]
