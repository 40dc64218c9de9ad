"""MSRC-12 gestures: a line is a time stamp and `x y z flag` a joint; `.sep` files give the cuts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from dasksice.errors import InputError
from dasksice.features.skeletons import LAYOUTS
from dasksice.readers.base import Reader, Record
from dasksice.readers.names import name_columns
from dasksice.readers.text import read_rows

JOINTS = 20
SKELETON = LAYOUTS["kinect-v1"]
_SECONDS_PER_TICK = 1e-6


class Msrc12Reader(Reader):
    """With `cut = false`, whole recordings, with their times in seconds."""

    format: Literal["msrc12"] = "msrc12"
    cut: bool = True

    patterns = ("P*_p*.csv",)

    def companions(self, path: Path) -> list[Path]:
        cuts = path.with_suffix(".sep")
        return [cuts] if self.cut and cuts.is_file() else []

    def read(self, path: Path) -> Iterator[Record]:
        values = read_rows(path).matrix(1 + 4 * JOINTS)
        points = values[:, 1:].reshape(-1, JOINTS, 4)[..., :3]
        columns = name_columns(r"_(?P<label>\d+)A?_p(?P<subject>\d+)$", path)
        if not self.cut:
            times = (values[:, 0] - values[0, 0]) * _SECONDS_PER_TICK
            yield Record(points, columns=columns, skeleton=SKELETON, times=times)
            return
        if not (companions := self.companions(path)):
            raise InputError(
                f"{path}: no {path.stem}.sep beside it; set cut = false to read whole recordings"
            )
        # Cuts count from 1, starting at the first frame in which the Kinect sees someone.
        points = points[points.any(axis=(1, 2)).argmax() :]
        cuts = read_rows(companions[0])
        for row, (first, last) in enumerate(cuts.matrix(2).tolist()):
            if not (first.is_integer() and last.is_integer() and 1 <= first <= last):
                raise cuts.fault(row, "expected a first and a last frame, counted from 1")
            if first > len(points):
                raise cuts.fault(row, f"starts after the {len(points)} frames of {path.name}")
            counts = {"cuts that run past the recording": int(last > len(points))}
            gesture = points[int(first) - 1 : int(last)]
            yield Record(gesture, str(row), columns, skeleton=SKELETON, counts=counts)
