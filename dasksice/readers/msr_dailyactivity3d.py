"""MSR-DailyActivity3D skeletons, as first published or as `frame joint x y z` lines."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from dasksice.features.keypoints import coordinates
from dasksice.features.skeletons import LAYOUTS
from dasksice.readers.base import Reader, Record
from dasksice.readers.names import MSR_NAME, name_columns
from dasksice.readers.text import Rows, read_rows
from dasksice.readers.tracking import Sightings, main_bodies

JOINTS = 20
SKELETON = LAYOUTS["kinect-v1"]


class MsrDailyActivity3dReader(Reader):
    """Where two people are seen, follows the main one."""

    format: Literal["msr-dailyactivity3d"] = "msr-dailyactivity3d"

    patterns = ("*_skeleton.txt", "*_skeleton_proj.txt")
    copies = ("_proj.txt",)

    def read(self, path: Path) -> Iterator[Record]:
        rows = read_rows(path)
        has_header = len(rows) and rows.offsets[1] == 2
        points, counts = _counted_frames(rows) if has_header else (_numbered_lines(rows), {})
        yield Record(points, columns=name_columns(MSR_NAME, path), skeleton=SKELETON, counts=counts)


def _numbered_lines(rows: Rows) -> np.ndarray:
    values = rows.matrix(5)
    frame, joint = np.divmod(np.arange(len(values)), JOINTS)
    if (wrong := (values[:, 1] != joint + 1) | (values[:, 0] != values[frame * JOINTS, 0])).any():
        row = wrong.argmax()
        number = values[frame[row] * JOINTS, 0]
        raise rows.fault(row, f"expected joint {joint[row] + 1} of frame {number:g}")
    if extra := len(values) % JOINTS:
        raise rows.fault(-1, f"the last frame has {extra} of its {JOINTS} joints")
    return values[:, 2:].reshape(-1, JOINTS, 3)


def _counted_frames(rows: Rows) -> tuple[np.ndarray, dict[str, int]]:
    """Each frame is a count of rows, then a world row and a screen row for each joint."""
    length, joints = rows.values[:2]
    if joints != JOINTS or not 0 < length < len(rows) or length % 1:
        raise rows.fault(0, f"expected the number of frames that follow, and {JOINTS} joints")
    row, blocks = 1, []
    for frame in range(1, int(length) + 1):
        count = rows.count(row, f"rows in frame {frame}")
        if count % (2 * JOINTS):
            raise rows.fault(row, f"a frame has {2 * JOINTS} rows a person, not {count}")
        block = rows.block(row + 1, count, 4, f"the joints of frame {frame}")
        blocks.append(block[::2, :3].reshape(-1, JOINTS, 3))
        row += 1 + count
    if row < len(rows):
        raise rows.fault(row, f"the file goes on after its {len(blocks)} frames")
    frames = np.repeat(np.arange(len(blocks)), [len(bodies) for bodies in blocks])
    seen = Sightings(frames, [None] * len(frames), coordinates(np.concatenate(blocks), SKELETON))
    points, _, counts = main_bodies(rows.path, seen, len(blocks), SKELETON, people=1)
    return points, counts
