"""The keypoint layouts of pose estimators. As in an image, y points down."""

from typing import Any

from dasksice.features.layouts import STANDING, Places, layout

_PLACES: Places = {
    **STANDING,
    "neck": STANDING["shoulder_centre"],
    "nose": (0, 0.63, 0.1),
    "left_eye_inner": (0.015, 0.67, 0.08),
    "left_eye": (0.03, 0.67, 0.08),
    "left_eye_outer": (0.045, 0.67, 0.07),
    "left_ear": (0.075, 0.65, 0),
    "left_mouth": (0.025, 0.59, 0.08),
    "left_pinky": (0.26, -0.17, 0.04),
    "left_index": (0.25, -0.18, 0.08),
    "left_heel": (0.1, -0.95, -0.06),
    "left_big_toe": (0.09, -0.96, 0.15),
    "left_small_toe": (0.15, -0.96, 0.12),
    "left_foot_index": (0.11, -0.96, 0.15),
}


def _keypoints(joints: str, chains: list[str], dimensions: int = 2) -> dict[str, Any]:
    fields = layout(joints, chains, "wrist elbow knee ankle", _PLACES)
    return fields | {
        "dimensions": dimensions,
        "confidence": True,
        "up": "-y",
        "centre": ["left_hip", "right_hip"],
        "pose": [(x, -y, -z)[:dimensions] for x, y, z in fields["pose"]],
    }


def _both_sides(parts: str) -> str:
    return " ".join(f"<{part} >{part}" for part in parts.split())


_ARMS, _LEGS, _FACE = "*shoulder *elbow *wrist", "*hip *knee *ankle", "nose *eye *ear"
_TRUNK = ["<hip >hip", "*hip *shoulder nose", _ARMS, _LEGS]

_OPENPOSE_ARMS = "nose neck >shoulder >elbow >wrist <shoulder <elbow <wrist"
_OPENPOSE_REST = ">hip >knee >ankle <hip <knee <ankle >eye <eye >ear <ear"
_OPENPOSE_CHAINS = ["neck nose", f"neck {_ARMS}", _LEGS, _FACE]

_MEDIAPIPE_JOINTS = "nose <eye_inner <eye <eye_outer >eye_inner >eye >eye_outer " + _both_sides(
    "ear mouth shoulder elbow wrist pinky index thumb hip knee ankle heel foot_index"
)
_MEDIAPIPE_CHAINS = [
    *_TRUNK,
    "nose *eye_inner *eye *eye_outer *ear",
    "nose *mouth",
    "*pinky *wrist *index",
    "*wrist *thumb",
    "*heel *ankle *foot_index",
]

FIELDS = {
    "coco": _keypoints(
        "nose " + _both_sides("eye ear shoulder elbow wrist hip knee ankle"), [*_TRUNK, _FACE]
    ),
    "openpose-25": _keypoints(
        f"{_OPENPOSE_ARMS} hip_centre {_OPENPOSE_REST} "
        "<big_toe <small_toe <heel >big_toe >small_toe >heel",
        ["*hip hip_centre neck", *_OPENPOSE_CHAINS, "*heel *ankle *big_toe *small_toe"],
    ),
    "openpose-18": _keypoints(
        f"{_OPENPOSE_ARMS} {_OPENPOSE_REST}", ["<hip >hip", "*hip neck", *_OPENPOSE_CHAINS]
    ),
    "mediapipe": _keypoints(_MEDIAPIPE_JOINTS, _MEDIAPIPE_CHAINS, dimensions=3),
    "mediapipe-2d": _keypoints(_MEDIAPIPE_JOINTS, _MEDIAPIPE_CHAINS),
}
