"""OpenPose's `--write_json` output: a file a frame, named `VIDEO_NUMBER_keypoints.json`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import AliasChoices, BaseModel, Field

from dasksice.errors import InputError
from dasksice.features.skeletons import LAYOUTS
from dasksice.readers.base import Record
from dasksice.readers.limits import check_file
from dasksice.readers.poses import Detection, PoseReader, TrackId, checked, read_json

_FRAME_NAME = re.compile(r"(.*?)(\d{1,15})_keypoints\.json", re.IGNORECASE)
_LAYOUTS_BY_VALUES = {75: LAYOUTS["openpose-25"], 54: LAYOUTS["openpose-18"]}


class _Person(BaseModel):
    person_id: TrackId = None
    keypoints: list[float | None] = Field(
        validation_alias=AliasChoices("pose_keypoints_2d", "pose_keypoints")
    )


class _Frame(BaseModel):
    people: list[_Person]


class OpenposeReader(PoseReader):
    """The frames of one video make one clip, for which the file of its first frame stands."""

    format: Literal["openpose"] = "openpose"

    patterns = ("*_keypoints.json",)

    def select(self, found: list[str]) -> list[str]:
        return [str(path) for path in map(Path, found) if _frames(path)[0][1] == path.name]

    def companions(self, path: Path) -> list[Path]:
        return [path.with_name(name) for _, name in _frames(path)[1:]]

    def read(self, path: Path) -> Iterator[Record]:
        frames = _frames(path)
        if (first := frames[0][1]) != path.name:
            raise InputError(f"{path}: this clip starts at {first}; name that file, or the folder")
        detections: list[Detection] = []
        for number, name in frames:
            file = path.with_name(name)
            for person in checked(file, read_json(file), _Frame, "an OpenPose frame").people:
                detections.append(Detection(number, person.person_id, person.keypoints))
                values = len(person.keypoints)
                if values not in _LAYOUTS_BY_VALUES or values != len(detections[0].keypoints):
                    raise InputError(
                        f"{file}: a person has {values} values; expected 75 (BODY_25) "
                        "or 54 (COCO) throughout the clip"
                    )
        if not detections:
            raise InputError(f"{path}: nobody is seen in the clip's {len(frames)} frames")
        skeleton = _LAYOUTS_BY_VALUES[len(detections[0].keypoints)]
        yield self.record(path, skeleton, detections, [number for number, _ in frames])


def _frames(path: Path) -> list[tuple[int, str]]:
    """The number and file name of each frame of the video that `path` is from, in order."""
    if not (match := _FRAME_NAME.fullmatch(path.name)):
        raise InputError(f"{path}: expected a name such as video_000000000000_keypoints.json")
    if not path.exists():
        check_file(path)
    return _videos(path.parent.absolute(), path.parent.stat().st_mtime_ns)[match[1]]


# A folder may hold every frame of a thousand videos, so it is listed again only if it changes.
@lru_cache(maxsize=8)
def _videos(folder: Path, changed: int) -> dict[str, list[tuple[int, str]]]:
    videos = defaultdict(list)
    for file in folder.iterdir():
        if match := _FRAME_NAME.fullmatch(file.name):
            videos[match[1]].append((int(match[2]), file.name))
    return {video: sorted(frames) for video, frames in videos.items()}
