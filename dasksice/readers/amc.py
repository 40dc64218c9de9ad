"""Acclaim motion files (AMC), as in HDM05 and the CMU database: joint angles, a bone a line."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from dasksice.errors import InputError, some
from dasksice.readers.asf import Body, read_body
from dasksice.readers.base import Reader, Record
from dasksice.readers.limits import check_shape
from dasksice.readers.names import name_columns
from dasksice.readers.text import ESCAPE, Rows, parse_rows, read_text

_HEADER = re.compile(r"(?:[ \t]*(?:[#:].*)?\n)*")
_NAME = r"^HDM_(?P<subject>[a-z]+)_(?P<label>[a-z][a-z0-9]*)_"

# Bone names are parsed as multiples of a number that no angle or frame number comes near.
_BONE = 2.0**100


class AmcReader(Reader):
    """`asf` is the skeleton file, or the folder to find it in if not beside the motion.

    The skeleton of `HDM_bd_walk.amc` is the first of `HDM_bd_walk.asf`, `HDM_bd.asf`, `HDM.asf`.
    """

    format: Literal["amc"] = "amc"
    asf: Path | None = None

    patterns = ("*.amc",)

    def companions(self, path: Path) -> list[Path]:
        if self.asf and not self.asf.is_dir():
            return [self.asf]
        folder, parts = self.asf or path.parent, path.stem.split("_")
        for count in range(len(parts), 0, -1):
            for suffix in (".asf", ".ASF"):
                if (skeleton := folder / ("_".join(parts[:count]) + suffix)).is_file():
                    return [skeleton]
        return []

    def read(self, path: Path) -> Iterator[Record]:
        text = read_text(path, errors=ESCAPE)
        if not (companions := self.companions(path)):
            raise InputError(
                f"{path}: no .asf file is named like the start of its name; "
                "set asf to the skeleton file or its folder"
            )
        body = read_body(companions[0])
        header = match[0] if (match := _HEADER.match(text)) else ""
        rows = parse_rows(
            text[len(header) :],
            path,
            first_line=header.count("\n") + 1,
            words={name: _BONE * code for code, name in enumerate(body.widths, 1)},
            expected=f"a number or a bone of {companions[0].name}",
        )
        units = {":DEGREES": np.pi / 180, ":RADIANS": 1.0}
        radians = next((units[key] for key in units if key in header.upper()), None)
        points = body.rig.pose(path, _motion(rows, body), radians or body.radians_per_unit)
        points += body.origin
        points /= body.length_unit
        yield Record(points, columns=name_columns(_NAME, path), skeleton=body.rig.skeleton)


def _motion(rows: Rows, body: Body) -> np.ndarray:
    """The (frames, columns) values. Bones may come in any order, each once a frame."""
    names = ["a frame number", *body.widths]
    widths = np.array([0, *body.widths.values()])
    starts = rows.offsets[:-1]
    is_value = ~(rows.values >= _BONE)
    bones = np.where(is_value[starts], 0, rows.values[starts] / _BONE)
    bones = np.minimum(bones, len(names) - 1).astype(np.int64)
    if not len(rows) or bones[0]:
        raise rows.fault(0, "expected the number of the first frame")
    is_value[starts] = False
    wrong = (rows.widths != widths[bones] + 1) | (
        np.add.reduceat(is_value, starts) != widths[bones]
    )
    if wrong.any():
        bone = bones[row := int(wrong.argmax())]
        cause = f"{widths[bone]} values for {names[bone]}" if bone else "a bone or a frame number"
        raise rows.fault(row, f"expected {cause}")

    firsts = np.flatnonzero(bones == 0)
    frames = np.cumsum(bones == 0) - 1
    check_shape(rows.path, (len(firsts), len(names), 3))
    times = np.bincount(frames * len(names) + bones, minlength=len(firsts) * len(names))
    wrong = (times.reshape(len(firsts), -1) != 1) & (widths > 0)
    if wrong.any():
        frame = int(wrong.any(axis=1).argmax())
        faulty = some(np.array(names)[wrong[frame]])
        raise rows.fault(firsts[frame], f"this frame lacks or repeats {faulty}")

    motion = np.empty((len(firsts), widths.sum()))
    columns = np.cumsum(widths) - widths
    moves = frames * motion.shape[1] + columns[bones] - starts - 1
    cells = np.flatnonzero(is_value)
    motion.ravel()[cells + np.repeat(moves, widths[bones])] = rows.values[cells]
    return motion
