"""Simulated actions of an articulated body, for the demo, tests and runs at scale.

An action swings a few limbs along smooth curves of joint angles. Classes come in look-alike
pairs. Each subject has a build, a posture, a tempo and a personal way of doing each action, and
each clip adds its own slips, timing, viewpoint and sensor noise.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple, overload

import numpy as np

from dasksice.errors import InputError
from dasksice.features.body import anatomy
from dasksice.features.kinematics import forward_kinematics
from dasksice.features.skeletons import Skeleton, resolve_skeleton

_HARMONICS = np.arange(1, 6)

# Sizes of the swings that tell one clip from another, relative to the action's own.
_LOOK_ALIKE, _STYLE, _SLIPS = 0.38, 0.5, 0.3
_IDLE_LIMB = 0.12
_SENSOR_NOISE = 0.006  # metres


class _Stream(IntEnum):
    """Each source of variation draws its own random numbers, so a clip never depends on another."""

    POSE, FAMILY, ACTION, SUBJECT, STYLE, CLIP = range(6)


class _Subject(NamedTuple):
    offsets: np.ndarray  # (joints, 3) from each joint's parent, at rest
    posture: np.ndarray  # (joints, 3) rotation vectors
    vigour: float
    tempo: float  # 0 is the quickest and 1 the slowest


@dataclass(frozen=True)
class Simulation(Sequence[np.ndarray]):
    """Simulated float32 (frames, joints, dimensions) clips, each made when it is asked for."""

    classes: int
    subjects: int
    clips: int
    skeleton: Skeleton
    seed: int
    frames: tuple[int, int]

    @property
    def table(self) -> dict[str, np.ndarray]:
        """Each clip's `label` and `subject` (from 1). Subjects take turns to do every action."""
        actions, subjects = self._cast(np.arange(len(self)))
        width = len(str(self.classes))
        names = np.array([f"action{number + 1:0{width}}" for number in range(self.classes)])
        return {"label": names[actions], "subject": subjects + 1}

    def __len__(self) -> int:
        return self.clips

    @overload
    def __getitem__(self, index: int) -> np.ndarray: ...
    @overload
    def __getitem__(self, index: slice) -> list[np.ndarray]: ...
    def __getitem__(self, index: int | slice) -> np.ndarray | list[np.ndarray]:
        rows = range(len(self))[index]
        return self._clip(rows) if isinstance(rows, int) else [self._clip(row) for row in rows]

    def _cast(self, rows: Any) -> tuple[Any, Any]:
        return rows % self.classes, rows // self.classes % self.subjects

    def _clip(self, row: int) -> np.ndarray:
        skeleton, seed = self.skeleton, self.seed
        action, person = self._cast(row)
        subject = _subject(skeleton, seed, person)
        curves, freedom = _action(skeleton, seed, action)
        style = _random(seed, _Stream.STYLE, action, person).standard_normal(curves.shape)
        random = _random(seed, _Stream.CLIP, row)
        slips = random.standard_normal(curves.shape)
        curves = subject.vigour * (curves + freedom * (_STYLE * style + _SLIPS * slips))

        pace, haste, heading, *place = random.uniform(-1, 1, 6)
        shortest, longest = self.frames
        frames = round(shortest + (longest - shortest) * (0.6 * subject.tempo + 0.2 * (pace + 1)))
        progress = ((np.arange(frames) + 0.5) / frames) ** (1.3**haste)
        waves = np.sin(np.pi * progress[:, None] * _HARMONICS)
        rotations = (waves @ curves.reshape(len(curves), -1)).reshape(frames, -1, 3)
        rotations += subject.posture

        order, parents = _hierarchy(skeleton)
        rotations[:, parents < 0, skeleton.up_axis] += 0.25 * heading
        joints = forward_kinematics(rotations, subject.offsets, order, parents)
        joints += np.array(place, np.float32)
        joints += _SENSOR_NOISE * random.standard_normal(joints.shape, np.float32)
        return joints[..., : skeleton.dimensions]


def simulate(
    classes: int,
    subjects: int,
    sequences: int,
    *,
    skeleton: Skeleton | Mapping[str, Any] | str = "kinect-v1",
    seed: int = 0,
    frames: tuple[int, int] = (30, 70),
) -> Simulation:
    """`sequences` simulated clips in all, with between `frames[0]` and `frames[1]` frames each."""
    layout = resolve_skeleton(skeleton)
    if layout is None or not layout.bones:
        raise InputError("simulation needs a skeleton layout with `bones`")
    if min(classes, subjects, sequences) < 1 or seed < 0:
        raise InputError("classes, subjects and sequences must be positive, and the seed 0 or more")
    if not 1 <= frames[0] <= frames[1]:
        raise InputError(f"frames must be (shortest, longest), both positive, not {frames}")
    return Simulation(classes, subjects, sequences, layout, seed, frames)


def _random(*key: int) -> np.random.Generator:
    return np.random.default_rng(key)


@lru_cache(maxsize=16)
def _hierarchy(skeleton: Skeleton) -> tuple[np.ndarray, np.ndarray]:
    """The joints with parents before children, and each joint's parent (-1 for a root)."""
    parts = anatomy(skeleton)
    parents = np.full(len(skeleton.joints), -1)
    parents[parts.children] = parts.parents
    return np.concatenate([np.flatnonzero(parents < 0), parts.children]), parents


def _limbs(skeleton: Skeleton) -> np.ndarray:
    """Each joint's limb, numbered by its shoulder or hip; -1 for the trunk.

    In a layout without sides, every branch from a root is a limb.
    """
    order, parents = _hierarchy(skeleton)
    limbs = np.full(len(parents), -1)
    across = anatomy(skeleton).across
    for joint in order[parents[order] >= 0]:
        parent = parents[joint]
        if limbs[parent] >= 0:
            limbs[joint] = limbs[parent]
        elif across[parent] or not across.any():
            limbs[joint] = parent if across.any() else joint
    return limbs


@lru_cache(maxsize=4096)
def _action(skeleton: Skeleton, seed: int, action: int) -> tuple[np.ndarray, np.ndarray]:
    """The (harmonics, joints, 3) weights of an action's curves, and how large each tends to be."""
    family = _random(seed, _Stream.FAMILY, action // 2)
    limbs = _limbs(skeleton)
    busy = family.permutation(np.unique(limbs[limbs >= 0]))[: family.integers(1, 3)]
    swing = np.where(np.isin(limbs, busy), 1, np.where(limbs >= 0, _IDLE_LIMB, _IDLE_LIMB / 2))
    freedom = 0.5 * swing[:, None] / _HARMONICS[:, None, None]
    shape = (len(_HARMONICS), len(limbs), 3)
    own = _random(seed, _Stream.ACTION, action).standard_normal(shape)
    return freedom * (family.standard_normal(shape) + _LOOK_ALIKE * own), freedom


@lru_cache(maxsize=4096)
def _subject(skeleton: Skeleton, seed: int, number: int) -> _Subject:
    parents = _hierarchy(skeleton)[1]
    shape = (len(parents), 3)
    offsets = _random(_Stream.POSE).normal(0, 0.15, shape)
    if skeleton.pose:
        pose = np.pad(skeleton.pose, [(0, 0), (0, 3 - skeleton.dimensions)])
        offsets = np.where(parents[:, None] < 0, pose, pose - pose[parents])
    random = _random(seed, _Stream.SUBJECT, number)
    build = random.uniform(0.85, 1.15) * random.uniform(0.95, 1.05, (len(parents), 1))
    posture = random.normal(0, 0.03, shape)
    return _Subject(offsets * build, posture, random.uniform(0.8, 1.2), random.random())
