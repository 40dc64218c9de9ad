"""What is done to a sequence before any descriptor sees it."""

from functools import lru_cache
from itertools import combinations
from typing import Literal, Self

import numpy as np
from pydantic import Field

from dasksice.errors import InputError
from dasksice.features import body, timing
from dasksice.features.schema import Schema
from dasksice.features.skeletons import Joint, Skeleton, bone_tree
from dasksice.options import Options

Joints = Literal["all", "key", "outline", "upper"] | tuple[Joint, ...]

# They have 4,005 distances a frame.
MAX_DISTANT_JOINTS = 90


class Preparation(Options):
    """The `prepare` table of a descriptor. Steps run in the order of the fields.

    smooth: the width, in frames, of a Gaussian moving average.
    centre: subtract the "clip"'s mean hip position, or each "frame"'s.
    size: divide by the "body"'s size, or also give all "limbs" standard lengths. Either way
        coordinates fall roughly within [-1, 1] of the hip.
    face: turn the clip about the vertical to face the camera.
    bones: replace each joint by the vector of the bone that ends at it.
    joints: keep only these, by name or number, or the layout's "key" joints (hands, elbows,
        knees and feet), its "outline" (those, with head, hips and shoulders) or its "upper" body.
    distances: replace them by the logarithm of the distance between each two.
    length: resample to this many frames; 0 keeps the frames as they are.

    "auto" means "clip" and "body" for a skeleton, and "none" for other data.
    """

    smooth: float = Field(0, ge=0, le=1000)
    centre: Literal["auto", "none", "clip", "frame"] = "auto"
    size: Literal["auto", "none", "body", "limbs"] = "auto"
    face: bool = False
    bones: bool = False
    joints: Joints = "all"
    distances: bool = False
    length: int = Field(0, ge=0, le=100_000)

    def output(self, schema: Schema) -> Schema:
        """The schema of prepared frames, or an `InputError` if a step cannot apply to such data."""
        return _plan(self, schema)[0]

    def apply(self, sequence: np.ndarray, schema: Schema) -> np.ndarray:
        """The prepared float64 (frames, channels) array. The input is left as it was."""
        kept = _plan(self, schema)[1]
        frames = np.asarray(sequence, np.float64).reshape(len(sequence), -1)
        frames = timing.smoothed(frames, self.smooth)
        if skeleton := schema.skeleton:
            joints = self._placed(frames.reshape(len(frames), -1, skeleton.dimensions), skeleton)
            if self.bones:
                joints = body.bone_vectors(joints, skeleton)
            if kept is not None:
                joints = joints.take(kept, axis=1)
            frames = body.log_distances(joints) if self.distances else joints
            frames = frames.reshape(len(frames), -1)
        return timing.resampled(frames, self.length) if self.length else frames

    def split(self) -> tuple["Preparation", Self]:
        """The steps that must see a whole clip, and those that remain for each part of it."""
        undone = {"smooth": 0, "centre": "none", "size": "none", "face": False}
        whole = Preparation.model_validate({step: getattr(self, step) for step in undone})
        return whole, self.model_copy(update=undone)

    def _placed(self, joints: np.ndarray, skeleton: Skeleton) -> np.ndarray:
        if self.centre != "none":
            hips = body.hip_centres(joints, skeleton)
            joints = joints - (hips if self.centre == "frame" else hips.sum(axis=0) / len(hips))
        if self.size != "none":
            joints = joints / (body.body_size(joints, skeleton) or 1)
        if self.size == "limbs":
            joints = body.with_standard_limbs(joints, skeleton)
        return body.facing_the_camera(joints, skeleton) if self.face else joints


def select_joints(skeleton: Skeleton, joints: Joints) -> list[int]:
    """The numbers of these joints. A layout that cannot tell a named set apart gives all."""
    match joints:
        case tuple():
            return list(dict.fromkeys(skeleton.indices(joints)))
        case "key" if skeleton.key_joints:
            return select_joints(skeleton, skeleton.key_joints)
        case "outline" if skeleton.key_joints:
            return body.outline(skeleton)
        case "upper" if skeleton.pose:
            return body.upper_body(skeleton)
    return list(range(len(skeleton.joints)))


@lru_cache(maxsize=256)
def _plan(steps: Preparation, schema: Schema) -> tuple[Schema, np.ndarray | None]:
    """The prepared schema, and which joints or bones are kept (None for all)."""
    _check(steps, schema)
    skeleton = schema.skeleton
    if skeleton is None or (steps.joints == "all" and not (steps.bones or steps.distances)):
        return schema, None
    available = list(range(len(skeleton.joints)))
    if steps.bones:
        available = [child for _, child in bone_tree(skeleton)]
    chosen = [joint for joint in select_joints(skeleton, steps.joints) if joint in available]
    if not chosen:
        raise InputError("prepare.joints leaves no joint to describe")
    names = [skeleton.joints[joint] for joint in chosen]
    kept = np.array([available.index(joint) for joint in chosen])
    if steps.distances:
        if not 2 <= len(names) <= MAX_DISTANT_JOINTS:
            raise InputError(
                f"prepare.distances takes 2 to {MAX_DISTANT_JOINTS} joints, not {len(names)}; "
                "choose them in prepare.joints"
            )
        return Schema(channels=tuple(map("-".join, combinations(names, 2)))), kept
    subset = Skeleton(joints=tuple(names), dimensions=skeleton.dimensions, up=skeleton.up)
    return Schema(channels=subset.channels, skeleton=subset), kept


def _check(steps: Preparation, schema: Schema) -> None:
    if schema.kind != "series":
        raise InputError("this descriptor is for sequences, and the data are images")
    skeleton = schema.skeleton
    if skeleton is None:
        idle = ("auto", "none", "all", False)
        for step in ("centre", "size", "face", "bones", "joints", "distances"):
            if getattr(steps, step) not in idle:
                raise InputError(f"prepare.{step} is for skeletons; name the layout in `skeleton`")
        return
    if (steps.bones or steps.size == "limbs") and not skeleton.bones:
        step = "bones" if steps.bones else 'size = "limbs"'
        raise InputError(f"prepare.{step} needs `bones` in the layout {skeleton.name!r}")
    if steps.bones and steps.distances:
        raise InputError("prepare takes `bones` or `distances`, but not both")
    if steps.face and not (skeleton.pairs and skeleton.dimensions == 3):
        raise InputError("prepare.face needs a 3-D layout with left and right `pairs`")
