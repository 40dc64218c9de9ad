"""What the readers of pose estimators' output have in common."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat, TypeAdapter, ValidationError
from pydantic_core import from_json

from dasksice.errors import InputError
from dasksice.features.keypoints import coordinates
from dasksice.features.skeletons import Skeleton
from dasksice.readers.base import Reader, Record
from dasksice.readers.text import read_text
from dasksice.readers.tracking import Sightings, main_bodies

Parsed = TypeVar("Parsed")


def _plain_id(value: Any) -> Any:
    """Trackers wrap an id in a list, and write -1 when they have none."""
    value = value[0] if isinstance(value, list) and value else value
    return None if value == -1 else value


TrackId = Annotated[int | float | str | None, BeforeValidator(_plain_id)]
FrameNumber = Annotated[int, Field(ge=0, lt=2**53)]


class Detection(NamedTuple):
    """One body in one frame: each joint's coordinates and confidence, in a row."""

    frame: int
    id: Hashable
    keypoints: Sequence[float | None] | np.ndarray


class PoseReader(Reader):
    """`people` is how many take part in an action; other bodies are dropped and counted.

    A joint with a confidence of at most `min_confidence` was missed. `fps`, the video's frames a
    second, turns frame numbers into seconds.
    """

    people: Literal[1, 2] = 1
    min_confidence: float = Field(0, ge=0)
    fps: PositiveFloat = 30

    def record(
        self,
        path: Path,
        skeleton: Skeleton,
        detections: Sequence[Detection],
        frames: Sequence[int] = (),
        name: str = "",
    ) -> Record:
        """The clip made of `detections`, and of any other `frames` that show nobody."""
        numbers = np.array([found.frame for found in detections], np.int64)
        times = np.union1d(numbers, np.array(frames, np.int64))
        shape = len(detections), len(skeleton.joints), skeleton.dimensions + 1
        values = np.array([found.keypoints for found in detections], float).reshape(shape)
        seen = Sightings(
            times.searchsorted(numbers),
            [found.id for found in detections],
            coordinates(values, skeleton, self.min_confidence),
        )
        points, layout, counts = main_bodies(path, seen, len(times), skeleton, self.people)
        return Record(points, name, skeleton=layout, times=times / self.fps, counts=counts)


def read_json(path: Path) -> Any:
    """The file's JSON as lists and dicts."""
    text = read_text(path)
    try:
        return from_json(text)
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None


def checked(path: Path, tree: Any, kind: type[Parsed], what: str) -> Parsed:
    """`tree` as a `kind`, or an `InputError` that gives the place of its first fault."""
    try:
        return _adapter(kind).validate_python(tree)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = "".join(f"[{step!r}]" for step in fault["loc"]) or "the top level"
        raise InputError(f"{path}, at {place}: not {what}: {fault['msg']}") from None


_adapter: Callable[[Any], TypeAdapter] = cache(TypeAdapter)
