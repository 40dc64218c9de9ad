"""Skeleton layouts: which joint is which, and how a user names or describes one."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from dasksice.errors import InputError, repeated, some, unknown
from dasksice.features import layouts, pose_layouts
from dasksice.options import Options

Joint = str | int


class Skeleton(Options):
    """The joints of a frame, whose channels run joint by joint, coordinate by coordinate.

    Only `joints` is required: their names, or how many there are. The other fields refer to
    joints by name or by number, counted from 0.

    `centre` lists the joints whose mean is the hip centre (all of them if empty). `pairs` holds
    (left, right) twins, and is read from the words "left" and "right" in the names if left out.
    `key_joints` are those that say most about an action. `pose` is a body at rest, a row a
    joint, which gives limbs their proportions.

    `confidence` marks a pose estimator's keypoints: a score may follow each joint's coordinates
    in the input, and a joint at the origin was missed. With `people = 2`, the second half of the
    joints repeats the first for another person, and the two are interchangeable.
    """

    name: str = "custom"
    joints: tuple[str, ...] = Field(min_length=1)
    dimensions: Literal[2, 3] = 3
    bones: tuple[tuple[str, str], ...] = ()
    centre: tuple[str, ...] = ()
    up: Literal["x", "y", "z", "-x", "-y", "-z"] = "y"
    pairs: tuple[tuple[str, str], ...] = ()
    key_joints: tuple[str, ...] = ()
    pose: tuple[tuple[float, ...], ...] = ()
    confidence: bool = False
    people: Literal[1, 2] = 1

    @model_validator(mode="before")
    @classmethod
    def _name_the_joints(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        joints = given.get("joints")
        if isinstance(joints, int | np.integer):
            joints = [f"joint{number}" for number in range(joints)]
        if not isinstance(joints, list | tuple):
            return given
        fields = {"pairs": _twins(joints), **given, "joints": joints}
        if isinstance(fields.get("centre"), Joint):
            fields["centre"] = [fields["centre"]]
        for key in {"bones", "centre", "pairs", "key_joints"} & fields.keys():
            fields[key] = _named(fields[key], joints)
        return fields

    @model_validator(mode="after")
    def _check(self) -> Self:
        if twice := repeated(self.joints):
            raise ValueError(f"joint names must differ; repeated: {some(twice)}")
        if twice := repeated(joint for pair in self.pairs for joint in pair):
            raise ValueError(f"a joint has one twin at most; repeated in pairs: {some(twice)}")
        if loops := [start for start, end in self.bones if start == end]:
            raise ValueError(f"a bone joins two different joints, not {loops[0]!r} to itself")
        if self.up_axis >= self.dimensions:
            raise ValueError(f"a 2-D layout has no z axis, so up cannot be {self.up!r}")
        if self.pose and [len(row) for row in self.pose] != [self.dimensions] * len(self.joints):
            raise ValueError(f"pose needs {len(self.joints)} rows of {self.dimensions} coordinates")
        if len(self.joints) % self.people:
            raise ValueError(f"two people cannot share {len(self.joints)} joints equally")
        return self

    @classmethod
    def anonymous(cls, joints: int, dimensions: int) -> "Skeleton":
        """A layout that says only that the channels are joint coordinates."""
        return cls.parse({"joints": joints, "dimensions": dimensions})

    @property
    def channels(self) -> tuple[str, ...]:
        """The name of each coordinate, in frame order."""
        axes = "xyz"[: self.dimensions]
        return tuple(f"{joint}.{axis}" for joint in self.joints for axis in axes)

    @property
    def up_axis(self) -> int:
        """Which coordinate is vertical."""
        return "xyz".index(self.up[-1])

    @property
    def level_axes(self) -> list[int]:
        """The horizontal coordinates; the first runs across the camera's view."""
        return [axis for axis in range(self.dimensions) if axis != self.up_axis]

    def index(self, joint: Joint) -> int:
        """The number of a joint given by name or number, or an `InputError`."""
        return _index(joint, self.joints)

    def indices(self, joints: Iterable[Joint]) -> list[int]:
        """The numbers of several joints, in the order given."""
        return [self.index(joint) for joint in joints]


@lru_cache(maxsize=64)
def bone_tree(skeleton: Skeleton) -> tuple[tuple[int, int], ...]:
    """The bones as (parent, child) numbers, from the centre outwards, less any closing a loop."""
    neighbours: list[list[int]] = [[] for _ in skeleton.joints]
    for start, end in map(skeleton.indices, skeleton.bones):
        neighbours[start].append(end)
        neighbours[end].append(start)
    tree, reached = [], set()
    for root in skeleton.indices(skeleton.centre + skeleton.joints):
        queue = [] if root in reached else [root]
        reached.add(root)
        for parent in queue:
            children = sorted(set(neighbours[parent]) - reached)
            tree += [(parent, child) for child in children]
            reached.update(children)
            queue += children
    return tuple(tree)


@lru_cache(maxsize=64)
def pair_of(skeleton: Skeleton) -> Skeleton:
    """The layout of two such bodies, centred on the point midway between them."""
    fields = skeleton.model_dump()
    for key in ("joints", "bones", "centre", "pairs", "key_joints"):
        names = np.array(fields[key], str)
        fields[key] = [name for side in ("a.", "b.") for name in np.char.add(side, names).tolist()]
    return Skeleton.parse(
        fields | {"name": f"{skeleton.name}-pair", "pose": 2 * skeleton.pose, "people": 2}
    )


def _index(joint: Any, names: Sequence[str]) -> int:
    if isinstance(joint, int | np.integer):
        if not 0 <= joint < len(names):
            raise InputError(f"no joint {joint}: the layout numbers them 0 to {len(names) - 1}")
        return int(joint)
    if joint not in names:
        raise InputError(unknown("joint", joint, names))
    return names.index(joint)


def _named(references: Any, names: Sequence[str]) -> Any:
    if isinstance(references, list | tuple | np.ndarray):
        return [_named(reference, names) for reference in references]
    return names[_index(references, names)]


def _twins(names: Sequence[str]) -> list[tuple[str, str]]:
    by_lower_case = {str(name).lower(): name for name in names}
    opposite = {name: lower.replace("left", "right") for lower, name in by_lower_case.items()}
    return [
        (left, by_lower_case[right])
        for left, right in opposite.items()
        if by_lower_case.get(right, left) != left
    ]


LAYOUTS = {
    name: Skeleton(name=name, **fields)
    for name, fields in (layouts.FIELDS | pose_layouts.FIELDS).items()
}


def _look_up(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value.endswith("-pair") and (one := value.removesuffix("-pair")) in LAYOUTS:
        return pair_of(LAYOUTS[one])
    if value not in LAYOUTS:
        raise InputError(unknown("skeleton layout", value, LAYOUTS))
    return LAYOUTS[value]


SkeletonSpec = Annotated[Skeleton | None, BeforeValidator(_look_up)]


def resolve_skeleton(value: Skeleton | Mapping[str, Any] | str | None) -> Skeleton | None:
    """The layout that a name or a description stands for, or an `InputError`."""
    return None if value is None else Skeleton.parse(_look_up(value), "skeleton")
