"""Made-up clips in the formats of which no public set is at hand."""

import json
from pathlib import Path

import numpy as np
from scipy.io import savemat

CLIPS, FRAMES = 20, 100


def write_clips(folder: Path) -> None:
    """A subfolder for each format."""
    random = np.random.default_rng(0)
    for number in range(CLIPS):
        points = random.uniform(0.1, 1, (FRAMES, 33, 12)).round(5)

        def place(format: str, suffix: str, stem: str = f"clip{number}") -> Path:
            (folder / format).mkdir(exist_ok=True)
            return folder / format / f"{stem}{suffix}"

        np.save(place("numpy", ".npy"), points[:, :, 0])
        savemat(place("mat", ".mat"), {"series": points[:, :, 0]})
        bodies = (_ntu_body(frame[:25]) for frame in points)
        place("ntu", ".skeleton").write_text("\n".join([str(FRAMES), *bodies]))
        keypoints = points[:, :, :3].reshape(FRAMES, -1).tolist()
        results = [{"image_id": n, "keypoints": one[:51]} for n, one in enumerate(keypoints)]
        place("coco", ".json").write_text(json.dumps(results))
        for n, one in enumerate(keypoints):
            frame = {"people": [{"pose_keypoints_2d": one[:75]}]}
            place("openpose", f"_{n:012}_keypoints.json").write_text(json.dumps(frame))
        landmarks = [
            [{"x": x, "y": y, "z": z - 0.5, "visibility": seen} for x, y, z, seen in frame]
            for frame in points[:, :, :4].tolist()
        ]
        place("mediapipe", ".json").write_text(json.dumps(landmarks))


def _ntu_body(joints: np.ndarray) -> str:
    rows = (" ".join(map(str, joint)) for joint in joints.tolist())
    return "\n".join(["1", "72057594037931101 0 1 1 1 1 0 0.1 0.1 2", "25", *rows])
