"""MSR-Action3D skeletons: twenty lines a frame, each `x y z confidence`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from dasksice.features.skeletons import LAYOUTS
from dasksice.readers.base import Reader, Record
from dasksice.readers.names import MSR_NAME, name_columns
from dasksice.readers.text import read_rows

JOINTS = 20

# The Kinect's 320 x 240 depth image, as fitted to the clips that come in both forms.
_CENTRE_COLUMN, _CENTRE_ROW = 160, 120
_SLOPE_PER_PIXEL = 0.0035
_METRES_PER_DEPTH_UNIT = 0.004


class MsrAction3dReader(Reader):
    """Reads `*_skeleton3D.txt`, in metres, and `*_skeleton.txt`, converted from pixels."""

    format: Literal["msr-action3d"] = "msr-action3d"

    patterns = ("*_skeleton3D.txt", "*_skeleton.txt")
    copies = ("_skeleton.txt",)

    def read(self, path: Path) -> Iterator[Record]:
        rows = read_rows(path)
        points = rows.matrix(4)[:, :3]
        if extra := len(rows) % JOINTS:
            raise rows.fault(-1, f"the last frame has {extra} of its {JOINTS} joints")
        if path.stem.lower().endswith("_skeleton"):
            points = _to_metres(*points.T)
        yield Record(
            points.reshape(-1, JOINTS, 3),
            columns=name_columns(MSR_NAME, path),
            skeleton=LAYOUTS["msr-action3d"],
        )


def _to_metres(column: np.ndarray, row: np.ndarray, depth: np.ndarray) -> np.ndarray:
    z = depth * _METRES_PER_DEPTH_UNIT
    pixel = z * _SLOPE_PER_PIXEL
    return np.stack([(column - _CENTRE_COLUMN) * pixel, (_CENTRE_ROW - row) * pixel, z], axis=1)
