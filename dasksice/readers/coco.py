"""COCO keypoints in JSON: results as AlphaPose writes them, annotations, or MMPose's frames."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import AliasChoices, BaseModel, Field, model_validator

from dasksice.errors import InputError
from dasksice.features.skeletons import LAYOUTS
from dasksice.readers.base import Record
from dasksice.readers.poses import Detection, FrameNumber, PoseReader, TrackId, checked, read_json
from dasksice.readers.text import quoted

SKELETON = LAYOUTS["coco"]
JOINTS = len(SKELETON.joints)

# Halpe and COCO-WholeBody start with COCO's joints, then add feet, face and hands.
_JOINT_COUNTS = (JOINTS, 26, 133, 136)
_IMAGE_NAME = re.compile(r"(.*?)(\d{1,15})(?:\.[a-z]\w*)?", re.IGNORECASE)
_WHAT = "COCO keypoints"


class _Person(BaseModel):
    keypoints: list[float | None]
    track_id: TrackId = Field(None, validation_alias=AliasChoices("track_id", "idx"))

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, given: Any) -> Any:
        """Nested keypoints are `[x, y, confidence]`, or `[x, y]` with the scores beside them."""
        match given:
            case {"keypoints": [[*_], *_] as joints}:
                scores = given.get("keypoint_scores", [1] * len(joints))
                if not (isinstance(scores, list) and len(scores) == len(joints)):
                    raise ValueError("expected one of keypoint_scores for each keypoint")
                if not all(isinstance(joint, list) and len(joint) in (2, 3) for joint in joints):
                    raise ValueError("a keypoint is [x, y] or [x, y, confidence]")
                if "keypoint_scores" in given and len(joints[0]) == 3:
                    raise ValueError("these keypoints are 3-D, and COCO's are 2-D")
                triples = ([*joint, score][:3] for joint, score in zip(joints, scores, strict=True))
                return given | {"keypoints": [value for triple in triples for value in triple]}
        return given

    @model_validator(mode="after")
    def _keep_the_body(self) -> Self:
        if len(self.keypoints) / 3 not in _JOINT_COUNTS:
            found = len(self.keypoints)
            raise ValueError(f"expected x, y and confidence of {JOINTS} joints, not {found} values")
        del self.keypoints[3 * JOINTS :]
        return self


class _Result(_Person):
    image_id: FrameNumber | str


class _Image(BaseModel):
    id: FrameNumber | str
    file_name: str = ""


class _Annotations(BaseModel):
    images: list[_Image] = []
    annotations: list[_Result]


class _Frame(BaseModel):
    frame_id: FrameNumber
    instances: list[_Person]


class CocoReader(PoseReader):
    """A file holds one clip, or several if its images' names differ before their numbers."""

    format: Literal["coco"] = "coco"

    patterns = ("*.json",)

    def read(self, path: Path) -> Iterator[Record]:
        match tree := read_json(path):
            case {"instance_info": frames} | ([{"instances": _}, *_] as frames):
                yield self._of_frames(path, checked(path, frames, list[_Frame], _WHAT))
            case dict():
                whole = checked(path, tree, _Annotations, _WHAT)
                yield from self._of_results(path, whole.annotations, whole.images)
            case _:
                yield from self._of_results(path, checked(path, tree, list[_Result], _WHAT), [])

    def _of_frames(self, path: Path, frames: list[_Frame]) -> Record:
        detections = [
            Detection(frame.frame_id, person.track_id, person.keypoints)
            for frame in frames
            for person in frame.instances
        ]
        return self.record(path, SKELETON, detections, [frame.frame_id for frame in frames])

    def _of_results(
        self, path: Path, results: list[_Result], images: list[_Image]
    ) -> Iterator[Record]:
        if not results:
            raise InputError(f"{path}: the file holds no keypoints")
        names = {image.id: image.file_name for image in images}
        clips = defaultdict(list)
        for result in results:
            name = str(names.get(result.image_id) or result.image_id)
            if len(name) > 1000 or not (match := _IMAGE_NAME.fullmatch(name)):
                raise InputError(f"{path}: the image {quoted(name)} does not end in a frame number")
            clips[match[1]].append(Detection(int(match[2]), result.track_id, result.keypoints))
        for clip, detections in sorted(clips.items()):
            name = clip.rstrip("/_-. ") or "0" if len(clips) > 1 else ""
            yield self.record(path, SKELETON, detections, name=name)
