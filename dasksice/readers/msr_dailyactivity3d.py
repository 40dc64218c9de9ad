"""MSR-DailyActivity3D skeletons, as first published or as `frame joint x y z` lines."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from dasksice.features.skeletons import LAYOUTS
from dasksice.readers.base import Reader, Record
from dasksice.readers.limits import check_shape
from dasksice.readers.names import MSR_NAME, name_columns
from dasksice.readers.text import Rows, read_rows

JOINTS = 20


class MsrDailyActivity3dReader(Reader):
    """Where a frame has two people, keeps the one nearer to the person kept last."""

    format: Literal["msr-dailyactivity3d"] = "msr-dailyactivity3d"

    patterns = ("*_skeleton.txt", "*_skeleton_proj.txt")

    def select(self, found: list[Path]) -> list[Path]:
        """Both forms hold the same clips, so the original is preferred."""
        return [path for path in found if not path.stem.lower().endswith("_proj")] or found

    def read(self, path: Path) -> Iterator[Record]:
        rows = read_rows(path)
        has_header = len(rows) and rows.offsets[1] == 2
        points, extra = _counted_frames(rows) if has_header else (_numbered_lines(rows), 0)
        yield Record(
            points,
            columns=name_columns(MSR_NAME, path),
            skeleton=LAYOUTS["kinect-v1"],
            counts={"frames of extra bodies": extra},
        )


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


def _counted_frames(rows: Rows) -> tuple[np.ndarray, int]:
    """Each frame is a count of rows, then a world row and a screen row for each joint."""
    frames, joints = rows.values[:2]
    if joints != JOINTS or not 0 < frames < len(rows) or frames % 1:
        raise rows.fault(0, f"expected the number of frames that follow, and {JOINTS} joints")
    check_shape(rows.path, (int(frames), JOINTS, 3))
    points = np.zeros((int(frames), JOINTS, 3))
    row, extra, last = 1, 0, None
    for frame in range(len(points)):
        count = rows.count(row, f"rows in frame {frame + 1}")
        if count % (2 * JOINTS):
            raise rows.fault(row, f"a frame has {2 * JOINTS} rows a person, not {count}")
        block = rows.block(row + 1, count, 4, f"the joints of frame {frame + 1}")
        bodies = block[::2, :3].reshape(-1, JOINTS, 3)
        if count:
            alone = last is None or len(bodies) == 1
            nearest = 0 if alone else np.nansum(abs(bodies - last), axis=(1, 2)).argmin()
            points[frame] = last = bodies[nearest]
            extra += len(bodies) - 1
        row += 1 + count
    if row < len(rows):
        raise rows.fault(row, f"the file goes on after its {len(points)} frames")
    return points, extra
