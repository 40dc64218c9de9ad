"""Forward kinematics: from the joint angles of motion capture to joint positions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from dasksice.features.skeletons import LAYOUTS, Skeleton
from dasksice.numerics.jit import jit
from dasksice.readers.limits import check_shape


@dataclass
class Link:
    """One joint. Links are listed parents first, and the root's `parent` is -1.

    `turns` are (axis, column) pairs, outermost first, about the axes that are the columns of
    `basis`. `shifts` are (axis, column) pairs that take the place of the offset's coordinates.
    """

    name: str
    parent: int
    offset: np.ndarray = field(default_factory=lambda: np.zeros(3))
    basis: np.ndarray = field(default_factory=lambda: np.eye(3))
    turns: list[tuple[int, int]] = field(default_factory=list)
    shifts: list[tuple[int, int]] = field(default_factory=list)


class Rig:
    """Links made ready for posing.

    A link's own turns move only its children, as in BVH, unless `swings`: then they also swing
    its own offset, as in ASF. Joints come out in the `order` of their names, if there is one.
    """

    def __init__(
        self, path: Path, links: list[Link], swings: bool, order: Sequence[str] = ()
    ) -> None:
        names = [link.name for link in links]
        self.skeleton = _skeleton(path, links, tuple(order or names))
        parents = np.array([link.parent for link in links])
        places = {name: place for place, name in enumerate(self.skeleton.joints)}
        turns, shifts = np.full((2, len(links), 3, 2), -1)
        for index, link in enumerate(links):
            turns[index, : len(link.turns)].flat = link.turns
            shifts[index, : len(link.shifts)].flat = link.shifts
        self._arrays = (
            parents,
            np.where(swings & (parents >= 0), np.arange(len(links)), parents),
            np.array([link.offset for link in links]),
            np.array([link.basis for link in links]),
            turns,
            shifts,
            np.array([places[name] for name in names]),
        )

    def pose(self, path: Path, motion: np.ndarray, radians_per_unit: float) -> np.ndarray:
        """The (frames, joints, 3) positions for a (frames, columns) `motion`."""
        check_shape(path, (len(motion), len(self.skeleton.joints), 3))
        return _pose(motion, radians_per_unit, *self._arrays)


def rotation(axes: Sequence[int], angles: Sequence[float]) -> np.ndarray:
    """The matrix of turns by `angles`, in radians, about `axes`, outermost first."""
    matrix = np.eye(3)
    for axis, angle in zip(axes, angles, strict=True):
        _turn(matrix, axis, angle)
    return matrix


def _skeleton(path: Path, links: list[Link], joints: tuple[str, ...]) -> Skeleton:
    if joints == LAYOUTS["hdm05"].joints:
        return LAYOUTS["hdm05"]
    bones = [(links[link.parent].name, link.name) for link in links[1:]]
    return Skeleton.parse({"joints": joints, "bones": bones, "centre": links[0].name}, str(path))


@jit
def _turn(matrix: np.ndarray, axis: int, angle: float) -> None:
    """Multiply `matrix` on the right by a turn about `axis`."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    cosine, sine = np.cos(angle), np.sin(angle)
    for row in range(3):
        one, other = matrix[row, first], matrix[row, second]
        matrix[row, first] = cosine * one + sine * other
        matrix[row, second] = cosine * other - sine * one


@jit
def _pose(
    motion: np.ndarray,
    radians_per_unit: float,
    parents: np.ndarray,
    carriers: np.ndarray,
    offsets: np.ndarray,
    bases: np.ndarray,
    turns: np.ndarray,
    shifts: np.ndarray,
    places: np.ndarray,
) -> np.ndarray:
    points = np.empty((len(motion), len(parents), 3))
    # The last entry is the world, which the root's parent of -1 picks.
    attitudes = np.zeros((len(parents) + 1, 3, 3))
    for axis in range(3):
        attitudes[-1, axis, axis] = 1.0
    turned, offset = np.empty((3, 3)), np.empty(3)
    for frame in range(len(motion)):
        for link, parent in enumerate(parents):
            for row in range(3):
                offset[row] = offsets[link, row]
                for column in range(3):
                    total = 0.0
                    for k in range(3):
                        total += attitudes[parent, row, k] * bases[link, k, column]
                    turned[row, column] = total
            for step in range(3):
                if turns[link, step, 0] >= 0:
                    angle = motion[frame, turns[link, step, 1]] * radians_per_unit
                    _turn(turned, turns[link, step, 0], angle)
                if shifts[link, step, 0] >= 0:
                    offset[shifts[link, step, 0]] = motion[frame, shifts[link, step, 1]]
            for row in range(3):
                for column in range(3):
                    total = 0.0
                    for k in range(3):
                        total += turned[row, k] * bases[link, column, k]
                    attitudes[link, row, column] = total
                total = points[frame, places[parent], row] if parent >= 0 else 0.0
                for k in range(3):
                    total += attitudes[carriers[link], row, k] * offset[k]
                points[frame, places[link], row] = total
    return points
