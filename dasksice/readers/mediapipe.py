"""MediaPipe's 33 pose landmarks. It writes no files itself, so these are the forms people save."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NotRequired

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, field_validator, model_validator
from typing_extensions import TypedDict

from dasksice.errors import InputError, some
from dasksice.features.skeletons import LAYOUTS
from dasksice.readers.base import Record
from dasksice.readers.names import name_key
from dasksice.readers.poses import Detection, FrameNumber, PoseReader, checked, read_json
from dasksice.readers.table import Table

JOINTS = LAYOUTS["mediapipe"].joints
X, Y, Z, VISIBILITY = range(4)

_FIELDS = {"x": X, "y": Y, "z": Z} | dict.fromkeys(["v", "vis", "visibility"], VISIBILITY)
_BY_NAME = {frozenset(name.split("_")): joint for joint, name in enumerate(JOINTS)}
_FILLERS = {"landmark", "landmarks", "lm", "pose", "keypoint", "kp", "point", "joint"}
_DESCRIPTIVE = ("label", "class", "subject")
_LANDMARK_COLUMN = re.compile(r"(landmark|lm|keypoint|joint)(_?(id|index|idx))?|id")
_FRAME_COLUMN = re.compile(r"frame(_?(id|index|idx|number|num|no))?")
_SEVERAL = "if the table holds several clips, set `id` to the column that tells them apart"


# Not a model: a clip has thousands, and making them would take longer than all the rest.
class _Landmark(TypedDict):
    x: float | None
    y: float | None
    z: NotRequired[float | None]
    visibility: NotRequired[float | None]


class _Frame(BaseModel):
    frame: FrameNumber | None = Field(None, validation_alias=AliasChoices("frame", "frame_id"))
    people: list[list[_Landmark]] = Field(
        validation_alias=AliasChoices("pose_landmarks", "landmarks", "pose_world_landmarks")
    )

    @model_validator(mode="before")
    @classmethod
    def _allow_bare_landmarks(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"landmarks": given}

    @field_validator("people", mode="before")
    @classmethod
    def _allow_one_person(cls, given: Any) -> Any:
        match given:
            case [dict(), *_]:
                return [given]
        return given or []

    @field_validator("people")
    @classmethod
    def _count(cls, people: list[list[_Landmark]]) -> list[list[_Landmark]]:
        if wrong := {len(person) for person in people} - {len(JOINTS)}:
            raise ValueError(f"a person has {len(JOINTS)} landmarks, not {min(wrong)}")
        return people


class MediapipeReader(PoseReader):
    """JSON frames, or a table. With `depth = false`, or no z in the file, the layout is 2-D.

    `id` names the column that tells clips apart, in a table that holds several.
    """

    format: Literal["mediapipe"] = "mediapipe"
    depth: bool = True
    id: str | None = None

    patterns = ("*.json", "*.csv", "*.tsv")

    def read(self, path: Path) -> Iterator[Record]:
        if path.suffix.lower() == ".json":
            yield self._clip(path, *_read_frames(path))
            return
        tables = Table(id=(self.id,) if self.id else (), columns=_DESCRIPTIVE, guess=False)
        for table in tables.read(path):
            clip = self._clip(path, *_read_table(path, table))
            by_frame = table.frame_columns if len(clip.values) == len(table.values) else {}
            yield replace(clip, name=table.name, columns=table.columns, frame_columns=by_frame)

    def _clip(self, path: Path, frames: list[int], bodies: np.ndarray) -> Record:
        """`bodies` has x, y, z and visibility for each landmark, and is in each of `frames`."""
        flat = not self.depth or np.isnan(bodies[..., Z]).all()
        bodies = np.delete(bodies, Z, axis=2) if flat else bodies
        detections = [Detection(n, None, body) for n, body in zip(frames, bodies, strict=True)]
        return self.record(path, LAYOUTS["mediapipe-2d" if flat else "mediapipe"], detections)


def _read_frames(path: Path) -> tuple[list[int], np.ndarray]:
    tree = read_json(path)
    tree = tree.get("frames") if isinstance(tree, dict) else tree
    numbers, landmarks = [], []
    for place, frame in enumerate(checked(path, tree, list[_Frame], "MediaPipe frames")):
        for person in frame.people:
            numbers.append(place if frame.frame is None else frame.frame)
            landmarks += person
    if not landmarks:
        raise InputError(f"{path}: nobody is seen in any frame")
    fields = [[one.get(field) for one in landmarks] for field in _Landmark.__annotations__]
    return numbers, np.array(fields, float).T.reshape(len(numbers), len(JOINTS), -1)


def _read_table(path: Path, table: Record) -> tuple[list[int], np.ndarray]:
    values, keys = table.values, [name_key(name) for name in table.channels or ()]
    if not keys:
        if values.shape[1] != 4 * len(JOINTS):
            raise InputError(
                f"{path}: with no header, a row must be x, y, z and visibility of {len(JOINTS)} "
                f"landmarks, not {values.shape[1]} values"
            )
        return list(range(len(values))), values.reshape(len(values), -1, 4)
    frames = _whole_numbers(path, table, _FRAME_COLUMN, 2**53)
    if "x" in keys:
        joints = _whole_numbers(path, table, _LANDMARK_COLUMN, len(JOINTS))
        if frames is None or joints is None or "y" not in keys:
            raise InputError(f"{path}: with a row a landmark, expected frame, landmark, x and y")
        return _from_long(path, values, keys, frames, joints)
    if frames is not None and (back := frames[1:] < frames[:-1]).any():
        raise InputError(f"{path}, row {back.argmax() + 2}: the frame number goes back; {_SEVERAL}")
    bodies = np.full((len(values), len(JOINTS), 4), np.nan)
    for (joint, field), column in _landmark_columns(path, keys).items():
        bodies[:, joint, field] = values[:, column]
    return (np.arange(len(values)) if frames is None else frames).tolist(), bodies


def _whole_numbers(
    path: Path, table: Record, heading: re.Pattern[str], limit: int
) -> np.ndarray | None:
    """The first column whose name fits `heading`, if there is one."""
    for name, column in zip(table.channels or (), table.values.T, strict=True):
        if heading.fullmatch(name_key(name)):
            if not (fits := (column >= 0) & (column < limit) & (column == column.round())).all():
                raise InputError(
                    f"{path}, row {fits.argmin() + 1}: {name} must be a whole number from 0 to "
                    f"{limit - 1}, not {column[fits.argmin()]:g}"
                )
            return column.astype(np.int64)
    return None


def _from_long(
    path: Path, values: np.ndarray, keys: list[str], frames: np.ndarray, joints: np.ndarray
) -> tuple[list[int], np.ndarray]:
    numbers, places = np.unique(frames, return_inverse=True)
    if (twice := np.bincount(places * len(JOINTS) + joints) > 1).any():
        place, joint = divmod(twice.argmax(), len(JOINTS))
        raise InputError(f"{path}: frame {numbers[place]} has landmark {joint} twice; {_SEVERAL}")
    bodies = np.full((len(numbers), len(JOINTS), 4), np.nan)
    for key, column in zip(keys, values.T, strict=True):
        if key in _FIELDS:
            bodies[places, joints, _FIELDS[key]] = column
    return numbers.tolist(), bodies


def _landmark_columns(path: Path, keys: list[str]) -> dict[tuple[int, int], int]:
    """The column of each (landmark, field), from headings such as x0, lm_12_y and left_hip.z."""
    named, numbered = [], []
    for column, key in enumerate(keys):
        words = set(re.findall(r"[a-z]+|[0-9]{1,9}", key)) - _FILLERS
        if len(fields := words & _FIELDS.keys()) == 1:
            field, rest = _FIELDS[min(fields)], frozenset(words - fields)
            if rest in _BY_NAME:
                named.append((_BY_NAME[rest], field, column))
            elif len(rest) == 1 and min(rest).isdecimal():
                numbered.append((int(min(rest)), field, column))
    first = min((number for number, _, _ in numbered), default=0)
    found = named + [(number - (first == 1), field, column) for number, field, column in numbered]
    columns = {(joint, field): column for joint, field, column in found}
    if len(columns) < len(found) or any(joint >= len(JOINTS) for joint, _ in columns):
        raise InputError(f"{path}: the headings repeat a landmark, or count past {len(JOINTS)}")
    fields = {X, Y} | {field for _, field in columns}
    if lacking := [
        f"{name}_{'xyzv'[field]}"
        for joint, name in enumerate(JOINTS)
        for field in sorted(fields)
        if (joint, field) not in columns
    ]:
        raise InputError(f"{path}: no column for {some(lacking)}; name them like x0 or nose_x")
    return columns
