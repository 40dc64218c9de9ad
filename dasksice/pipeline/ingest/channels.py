"""Which channels a sequence has, which are wanted, and how they line up with those of others."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from math import prod
from typing import Literal

from dasksice.errors import InputError, some, unknown
from dasksice.features.schema import Schema
from dasksice.features.skeletons import Skeleton
from dasksice.readers.names import name_key

Kind = Literal["series", "image"]


@lru_cache(maxsize=256)
def schema_of(
    kind: Kind, frame: tuple[int, ...], names: tuple[str, ...] | None, skeleton: Skeleton | None
) -> Schema:
    """The schema of sequences in which each frame has the shape `frame`."""
    count = prod(frame)
    if len(frame) > 2 or (len(frame) == 2 and frame[1] not in (2, 3)):
        raise InputError(
            f"expected (frames, channels) or (frames, joints, 2 or 3); a frame has shape {frame}"
        )
    if skeleton is None and len(frame) == 2:
        skeleton = Skeleton.anonymous(*frame)
    if skeleton and frame not in [(len(skeleton.channels),), _frame_shape(skeleton)]:
        raise InputError(
            f"a frame has shape {frame}, but the layout {skeleton.name!r} has "
            f"{len(skeleton.joints)} joints of {skeleton.dimensions} coordinates"
        )
    if names is not None and len(names) != count:
        raise InputError(f"{count} channels, but {len(names)} channel names")
    if names is not None and len(set(names)) != count:
        raise InputError("two channels have the same name")
    names = names or (skeleton.channels if skeleton else _numbered(count))
    return Schema(kind=kind, channels=names, skeleton=skeleton)


@lru_cache(maxsize=256)
def selection(schema: Schema, wanted: tuple[int | str, ...]) -> tuple[Schema, list[int]]:
    """The schema and positions of the wanted channels. Whole joints remain a skeleton."""
    positions = list(dict.fromkeys(n for one in wanted for n in _find(one, schema.channels)))
    names = tuple(schema.channels[position] for position in positions)
    skeleton = schema.skeleton and _part_of(schema.skeleton, positions)
    return Schema(kind=schema.kind, channels=names, skeleton=skeleton), positions


@lru_cache(maxsize=256)
def alignment(schema: Schema, reference: Schema) -> list[int] | None:
    """Where each of the reference's channels is; None if in place; an `InputError` if nowhere."""
    if schema.kind != reference.kind:
        raise InputError(f"{schema.kind} data, not {reference.kind} data")
    ours, theirs = schema.skeleton, reference.skeleton
    if ours and theirs and not _same_layout(ours, theirs):
        raise InputError(f"{_describe(schema)}, not {_describe(reference)}")
    if schema.channels == reference.channels:
        return None
    same_count = len(schema.channels) == len(reference.channels)
    sizes = "" if same_count else f"{_describe(schema)}, not {_describe(reference)}"
    keys = {name_key(name): position for position, name in enumerate(schema.channels)}
    found = [keys.get(name_key(name)) for name in reference.channels]
    positions = [position for position in found if position is not None]
    if same_count and len(set(positions)) == len(found):
        return None if positions == sorted(positions) else positions
    if not (is_named(schema) and is_named(reference)):
        if same_count:
            return None
        raise InputError(sizes)
    lacks = [name for name, at in zip(reference.channels, found, strict=True) if at is None]
    extra = [schema.channels[at] for at in sorted({*range(len(schema.channels))} - {*positions})]
    faults = (sizes, lacks and f"lacks {some(lacks)}", extra and f"has {some(extra)} besides")
    raise InputError("; ".join(str(fault) for fault in faults if fault))


def is_named(schema: Schema) -> bool:
    """Whether the names came with the data, and not from a count or a layout."""
    made_up = (_numbered(len(schema.channels)), schema.skeleton and schema.skeleton.channels)
    return schema.channels not in made_up


def _describe(schema: Schema) -> str:
    layout = f" (layout {schema.skeleton.name!r})" if schema.skeleton else ""
    return f"{len(schema.channels)} channels{layout}"


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"channel{number}" for number in range(count))


def _frame_shape(skeleton: Skeleton) -> tuple[int, int]:
    return len(skeleton.joints), skeleton.dimensions


def _same_layout(first: Skeleton, second: Skeleton) -> bool:
    shape = _frame_shape(first)
    nameless = Skeleton.anonymous(*shape).joints in (first.joints, second.joints)
    return shape == _frame_shape(second) and (nameless or first.joints == second.joints)


def _find(wanted: int | str, names: Sequence[str]) -> list[int]:
    if isinstance(wanted, int):
        if not 0 <= wanted < len(names):
            raise InputError(f"no channel {wanted}: they are numbered 0 to {len(names) - 1}")
        return [wanted]
    if wanted in names:
        return [names.index(wanted)]
    key = name_key(wanted)
    if found := [n for n, name in enumerate(names) if fnmatchcase(name_key(name), key)]:
        return found
    raise InputError(unknown("channel", wanted, names))


def _part_of(skeleton: Skeleton, positions: list[int]) -> Skeleton | None:
    size = skeleton.dimensions
    numbers = [position // size for position in positions[::size]]
    if positions != [joint * size + axis for joint in numbers for axis in range(size)]:
        return None
    joints = tuple(skeleton.joints[number] for number in numbers)
    if joints == skeleton.joints:
        return skeleton
    return Skeleton(
        joints=joints,
        dimensions=size,
        up=skeleton.up,
        bones=tuple(bone for bone in skeleton.bones if set(bone) <= set(joints)),
        centre=skeleton.centre if set(skeleton.centre) <= set(joints) else (),
    )
