"""What missed joints cost: MSR-Action3D seen through a camera and written as COCO keypoints.

Each row is one default job on the JSON files, with odd subjects training.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import data_folder, print_table

import dasksice
from dasksice.features.skeletons import LAYOUTS
from dasksice.readers import make_reader

MISSED = 0.02
SEEDS = (0, 1, 2)
FOCAL_LENGTH, IMAGE_CENTRE = 570, (320, 240)


def projected(folder: Path) -> dict[str, np.ndarray]:
    """Each clip's (frames, 17, 3) keypoints. The Kinect has no face, so those are at the head."""
    kinect, reader = LAYOUTS["msr-action3d"], make_reader("msr-action3d", {})
    joints = kinect.indices(j if j in kinect.joints else "head" for j in LAYOUTS["coco"].joints)
    excluded = (folder / "excluded_10.txt").read_text().split()
    clips = {}
    for path in sorted(folder.rglob("*_skeleton3D.txt")):
        if (name := path.stem.removesuffix("_skeleton3D")) not in excluded:
            (record,) = reader.read(path)
            points = record.values[:, joints]
            seen = points[..., 2] > 0
            slopes = points[seen][:, :2] / points[seen][:, 2:] * [1, -1]
            clips[name] = np.zeros_like(points)
            clips[name][seen] = np.c_[IMAGE_CENTRE + FOCAL_LENGTH * slopes, np.ones(len(slopes))]
    return clips


def accuracy(clips: dict[str, np.ndarray], marker: tuple[int, ...] | None, seed: int = 0) -> str:
    """The test score when missed joints are written as `marker`, if there are any."""
    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "clips")).mkdir()
        for name, clean in clips.items():
            keypoints = clean.round(2)
            if marker:
                keypoints[random.random(keypoints.shape[:2]) < MISSED] = marker
            results = [
                {"image_id": frame, "category_id": 1, "keypoints": body.ravel().tolist()}
                for frame, body in enumerate(keypoints)
            ]
            (source / f"{name}.json").write_text(json.dumps(results))
        data = {"source": str(source), "format": "coco", "pattern": "a{label}_s{subject}_*"}
        job = {
            "data": data | {"group": "subject"},
            "split": {"test": {"subject": ["02", "04", "06", "08", "10"]}},
            "cache": {"path": f"{folder}/cache"},
        }
        dasksice.run(job, out=f"{folder}/run")
        return f"{json.loads(Path(folder, 'run/metrics.json').read_text())['accuracy']:.1%}"


def rows(clips: dict[str, np.ndarray]) -> Iterator[tuple[str, str]]:
    yield "Clean", accuracy(clips, None)
    for seed in SEEDS:
        yield f"{MISSED:.0%} missed, seed {seed}", accuracy(clips, (0, 0, 0), seed)
    # One pixel from the corner and fully confident, so that they are not recognised as missed.
    yield f"{MISSED:.0%} missed and taken for positions, seed 0", accuracy(clips, (1, 1, 1))


if __name__ == "__main__":
    print_table(["Keypoints", "Accuracy"], rows(projected(data_folder() / "msr-action3d")))
