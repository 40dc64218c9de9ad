"""NTU RGB+D `.skeleton` files: frames of bodies, each with an id and 25 joints."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from dasksice.features.keypoints import coordinates
from dasksice.features.skeletons import LAYOUTS
from dasksice.readers.base import Reader, Record
from dasksice.readers.names import name_columns
from dasksice.readers.text import parse_rows, read_text
from dasksice.readers.tracking import Sightings, main_bodies

JOINTS = 25
SKELETON = LAYOUTS["kinect-v2"]
_NAME = r"S(?P<setup>\d+)C(?P<camera>\d+)P(?P<subject>\d+)R(?P<trial>\d+)A(?P<label>\d+)"


class NtuReader(Reader):
    """Keeps two `people`, since a fifth of the classes are interactions, or only the main one."""

    format: Literal["ntu"] = "ntu"
    people: Literal[1, 2] = 2

    patterns = ("*.skeleton",)

    def read(self, path: Path) -> Iterator[Record]:
        length, seen = _read_sightings(path)
        points, layout, counts = main_bodies(path, seen, length, SKELETON, self.people)
        yield Record(points, columns=name_columns(_NAME, path), skeleton=layout, counts=counts)


def _read_sightings(path: Path) -> tuple[int, Sightings]:
    """The number of frames, and every body in them."""
    text = read_text(path)
    rows, lines = parse_rows(text, path), text.split("\n")
    length = rows.count(0, "frames")
    if length == 0:
        raise rows.fault(0, "the file has no frames")
    frames, ids, bodies = [], [], []
    row = 1
    for frame in range(length):
        count = rows.count(row, f"bodies in frame {frame + 1}")
        row += 1
        for _ in range(count):
            rows.block(row, 1, 10, f"a body of frame {frame + 1}")
            if (joints := rows.count(row + 1, "joints")) != JOINTS:
                raise rows.fault(row + 1, f"a body has {JOINTS} joints, not {joints}")
            frames.append(frame)
            # Ids have 64 bits, so as floats those of two people can be equal.
            ids.append(lines[rows.lines[row] - 1].split(maxsplit=1)[0])
            bodies.append(rows.block(row + 2, JOINTS, 12, "a body's joints")[:, :3])
            row += 2 + JOINTS
    if row < len(rows):
        raise rows.fault(row, f"the file goes on after its {length} frames")
    points = coordinates(np.reshape(bodies, (-1, JOINTS, 3)), SKELETON)
    return length, Sightings(np.array(frames, np.int64), ids, points)
