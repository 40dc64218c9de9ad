"""The built-in skeleton layouts, as plain data. All have y up."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

Places = Mapping[str, tuple[float, float, float]]

# An adult at rest, in metres from the hip centre and facing +z. The right side mirrors the left.
STANDING: Places = {
    "hip_centre": (0, 0, 0),
    "spine": (0, 0.18, -0.01),
    "shoulder_centre": (0, 0.45, 0),
    "neck": (0, 0.51, 0),
    "head": (0, 0.68, 0.02),
    "left_shoulder": (0.18, 0.42, 0),
    "left_elbow": (0.23, 0.15, -0.01),
    "left_wrist": (0.25, -0.09, 0.04),
    "left_hand": (0.25, -0.17, 0.06),
    "left_hand_tip": (0.25, -0.24, 0.07),
    "left_thumb": (0.22, -0.17, 0.1),
    "left_hip": (0.09, -0.07, 0),
    "left_knee": (0.1, -0.5, 0.02),
    "left_ankle": (0.1, -0.9, -0.02),
    "left_foot": (0.11, -0.95, 0.08),
}

# The same body in motion-capture terms, where a joint is the far end of the bone it is named for.
_CAPTURED: Places = {
    "root": STANDING["hip_centre"],
    "lhipjoint": STANDING["left_hip"],
    "lfemur": STANDING["left_knee"],
    "ltibia": STANDING["left_ankle"],
    "lfoot": STANDING["left_foot"],
    "ltoes": (0.11, -0.96, 0.14),
    "lowerback": (0, 0.13, -0.02),
    "upperback": (0, 0.26, -0.02),
    "thorax": (0, 0.39, -0.01),
    "lowerneck": (0, 0.48, 0),
    "upperneck": (0, 0.57, 0),
    "head": STANDING["head"],
    "lclavicle": STANDING["left_shoulder"],
    "lhumerus": STANDING["left_elbow"],
    "lradius": (0.24, -0.01, 0.02),
    "lwrist": STANDING["left_wrist"],
    "lhand": STANDING["left_hand"],
    "lfingers": STANDING["left_hand_tip"],
    "lthumb": (0.22, -0.13, 0.09),
}


def layout(
    joints: str,
    chains: list[str],
    key_joints: str,
    places: Places = STANDING,
    sides: tuple[str, str] = ("left_", "right_"),
) -> dict[str, Any]:
    """Expand a layout's shorthand, in which `<` stands for left, `>` for right and `*` for both.

    Each chain is a run of bones, and the first starts at the centre.
    """

    def spell(text: str, side: str = "") -> list[str]:
        return text.replace("*", side).replace("<", sides[0]).replace(">", sides[1]).split()

    names = spell(joints)
    lefts = [word for word in joints.split() if word.startswith("<")]
    pairs = [spell(f"{left} >{left[1:]}") for left in lefts]
    mirrored = {right: (-places[left][0], *places[left][1:]) for left, right in pairs}
    bones = [bone for chain in chains for side in "<>" for bone in pairwise(spell(chain, side))]
    return {
        "joints": names,
        "bones": list(dict.fromkeys(bones)),
        "centre": bones[0][0],
        "pairs": pairs,
        "key_joints": [name for word in key_joints.split() for name in spell(f"<{word} >{word}")],
        "pose": [mirrored.get(name) or places[name] for name in names],
    }


_KINECT_JOINTS = """hip_centre spine neck head <shoulder <elbow <wrist <hand
    >shoulder >elbow >wrist >hand <hip <knee <ankle <foot >hip >knee >ankle >foot"""
_KINECT_LEGS = "hip_centre *hip *knee *ankle *foot"
_KINECT_CHAINS = ["hip_centre spine neck head", "neck *shoulder *elbow *wrist *hand", _KINECT_LEGS]
_KINECT_KEYS = "hand elbow knee foot"

FIELDS = {
    "kinect-v1": layout(_KINECT_JOINTS, _KINECT_CHAINS, _KINECT_KEYS),
    "kinect-v2": layout(
        f"{_KINECT_JOINTS} shoulder_centre <hand_tip <thumb >hand_tip >thumb",
        [
            "hip_centre spine shoulder_centre neck head",
            "shoulder_centre *shoulder *elbow *wrist *hand *hand_tip",
            "*wrist *thumb",
            _KINECT_LEGS,
        ],
        _KINECT_KEYS,
    ),
    "msr-action3d": layout(
        """>shoulder <shoulder neck spine >hip <hip hip_centre >elbow <elbow >wrist <wrist
        >hand <hand >knee <knee >ankle <ankle >foot <foot head""",
        _KINECT_CHAINS,
        _KINECT_KEYS,
    ),
    "florence3d": layout(
        """head neck spine <shoulder <elbow <wrist >shoulder >elbow >wrist
        <hip <knee <ankle >hip >knee >ankle""",
        ["spine neck head", "neck *shoulder *elbow *wrist", "spine *hip *knee *ankle"],
        "wrist elbow knee ankle",
    ),
    "hdm05": layout(
        """root <hipjoint <femur <tibia <foot <toes >hipjoint >femur >tibia >foot >toes
        lowerback upperback thorax lowerneck upperneck head
        <clavicle <humerus <radius <wrist <hand <fingers <thumb
        >clavicle >humerus >radius >wrist >hand >fingers >thumb""",
        [
            "root lowerback upperback thorax lowerneck upperneck head",
            "thorax *clavicle *humerus *radius *wrist *hand *fingers",
            "*wrist *thumb",
            "root *hipjoint *femur *tibia *foot *toes",
        ],
        "hand humerus femur foot",
        _CAPTURED,
        sides=("l", "r"),
    ),
}
