"""What a job uses when it names no descriptor: a few that complement each other, fused.

The choice depends on whether there is a skeleton and, to bound the cost, on the numbers of
channels and rows. Cross-validation on the training rows settles the rest.
"""

from typing import Any, NamedTuple

import numpy as np

from dasksice.descriptors.alignment import Alignment
from dasksice.descriptors.base import Descriptor
from dasksice.descriptors.covariance import Covariance
from dasksice.descriptors.sck import Sck
from dasksice.descriptors.sice import Sice
from dasksice.features.preparation import Joints, Preparation, select_joints
from dasksice.features.schema import Schema
from dasksice.features.skeletons import Skeleton

# Past this many training rows there is one preparation and no mirroring: so many rows show both
# hands and every heading, and the kernel's cost grows with their square.
FEW_ROWS = 1500
# Velocities are taken over as many lags as keep a matrix within this many features.
_FEATURES = 160
_LAGS = ((1, 2, 4, 8, 16), (1, 4, 16), (1, 4), (1,))
# Past this many channels, SICE gives way to a ridge and clips are not aligned.
_SPARSE_CHANNELS, _ALIGNED_CHANNELS = 200, 64

_MOTION: dict[str, Any] = {
    "features": ("values", "velocity", "time"),
    "speed_power": 0.5,
    "time_pivots": 8,
    "pace": 0.7,
    "baseline": True,
    "amplitude": 0.5,
}
_PENALTIES, _RIDGES = (0.5, 0.15), (0.3,)


class Recipe(NamedTuple):
    """Descriptors to fuse, and whether each training row also trains in mirror image."""

    name: str
    descriptors: tuple[Descriptor, ...]
    mirror: bool = False


def default_recipes(schema: Schema, rows: int) -> tuple[Recipe, ...]:
    """The candidates that cross-validation on the training rows chooses among; ties go first."""
    if schema.skeleton is None:
        return _for_channels(len(schema.channels))
    return _for_skeleton(schema.skeleton, rows)


def _for_skeleton(skeleton: Skeleton, rows: int) -> tuple[Recipe, ...]:
    can_face = bool(skeleton.pairs) and skeleton.dimensions == 3
    name = "body, facing the camera" if can_face else "body"
    usual = Recipe(name, _of_a_body(skeleton, face=can_face))
    if rows > FEW_ROWS or not skeleton.pairs:
        return (usual,)
    mirrored = Recipe(f"{name}, mirrored", usual.descriptors, mirror=True)
    as_seen = [Recipe("body", _of_a_body(skeleton, face=False))] if can_face else []
    return (mirrored, usual, *as_seen)


def _of_a_body(skeleton: Skeleton, face: bool) -> tuple[Descriptor, ...]:
    def prepared(joints: Joints, most: int, **steps: Any) -> Preparation:
        numbers = select_joints(skeleton, joints)
        if len(numbers) > most:
            joints = tuple(numbers[at] for at in np.linspace(0, len(numbers) - 1, most, dtype=int))
        return Preparation(smooth=1, length=32, joints=joints, **steps)

    posture = prepared("outline", 24, face=face, centre="frame")
    descriptors: list[Descriptor] = [
        Sice(prepare=posture, penalties=_PENALTIES, **_MOTION),
        Sck(prepare=prepared("key", 16, face=face), kernel="gaussian"),
    ]
    if len(select_joints(skeleton, "outline")) > 2:
        distances = prepared("outline", 14, distances=True)
        descriptors.append(Covariance(prepare=distances, ridges=_RIDGES, **_MOTION))
    if skeleton.bones and select_joints(skeleton, "upper"):
        bones = prepared("upper", 26, face=face, bones=True)
        descriptors.append(Covariance(prepare=bones, ridges=_RIDGES, **_MOTION))
    return tuple(descriptors)


def _for_channels(channels: int) -> tuple[Recipe, ...]:
    lags = next((lags for lags in _LAGS if channels * (1 + len(lags)) <= _FEATURES), None)
    motion: list[Descriptor] = [
        Sice(penalties=_PENALTIES, lags=lags, **_MOTION)
        if lags
        else Covariance(ridges=_RIDGES, **_MOTION | {"features": ("values", "time")})
    ]
    if channels <= _ALIGNED_CHANNELS:
        motion.append(Alignment())
    correlations: dict[str, Any] = {"features": ("values",), "scale": "correlation"}
    connectivity: list[Descriptor] = [Covariance(ridges=_RIDGES, **correlations)]
    if channels <= _SPARSE_CHANNELS:
        connectivity.insert(0, Sice(penalties=(0.1,), **correlations))
    return Recipe("motion", tuple(motion)), Recipe("connectivity", tuple(connectivity))
