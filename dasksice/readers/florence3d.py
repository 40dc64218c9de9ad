"""Florence 3D Actions: the original text table, or its packaging as `skeletal_data.mat`."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from dasksice.errors import InputError
from dasksice.features.skeletons import LAYOUTS
from dasksice.readers.arrays import columns_of
from dasksice.readers.base import Reader, Record
from dasksice.readers.mat import load_variables
from dasksice.readers.text import read_rows

JOINTS = 15
SKELETON = LAYOUTS["florence3d"]


class Florence3dReader(Reader):
    """Gives x, height and depth in both forms, in the file's own units."""

    format: Literal["florence3d"] = "florence3d"

    patterns = ("*WorldCoordinates.txt", "skeletal_data.mat")
    copies = (".mat",)

    def read(self, path: Path) -> Iterator[Record]:
        return _read_mat(path) if path.suffix.lower() == ".mat" else _read_text(path)


def _read_text(path: Path) -> Iterator[Record]:
    rows = read_rows(path)
    values = rows.matrix(3 + 3 * JOINTS)
    keys = values[:, :3]
    if (wrong := ~np.isfinite(keys) | (keys != np.floor(keys))).any():
        raise rows.fault(wrong.any(axis=1).argmax(), "video, actor and class must be whole numbers")
    changes = np.flatnonzero((keys[1:] != keys[:-1]).any(axis=1)) + 1
    seen = set()
    for start, end in pairwise([0, *changes, len(values)]):
        video, subject, label = map(int, keys[start])
        if video in seen:
            raise rows.fault(start, f"video {video} starts again, or changes its actor or class")
        seen.add(video)
        points = values[start:end, 3:].reshape(-1, JOINTS, 3)
        yield Record(points, str(video), {"label": label, "subject": subject}, skeleton=SKELETON)


def _read_mat(path: Path) -> Iterator[Record]:
    variables = load_variables(path)
    clips = variables.get("skeletal_data.original_skeletal_data")
    if not isinstance(clips, list):
        raise InputError(f"{path}: no skeletal_data records with original_skeletal_data")
    rows = columns_of(variables, len(clips))
    for video, (clip, row) in enumerate(zip(clips, rows, strict=True), 1):
        if clip.shape[:2] != (3, JOINTS) or clip.ndim > 3 or {"action", "subject"} - row.keys():
            raise InputError(
                f"{path}, record {video}: expected a subject, an action and (3, {JOINTS}, frames) "
                f"values, found shape {clip.shape} and {sorted(row)}"
            )
        # The packaging puts height last.
        points = clip.reshape(3, JOINTS, -1)[[0, 2, 1]].T
        columns = {"label": row["action"], "subject": row["subject"]}
        yield Record(points, str(video), columns, skeleton=SKELETON)
