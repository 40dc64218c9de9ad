"""Biovision hierarchy files (BVH): a tree of joints, then a line of their channels a frame."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from dasksice.errors import InputError
from dasksice.readers.base import Reader, Record
from dasksice.readers.kinematics import Link, Rig
from dasksice.readers.limits import MAX_CHANNELS, check_count
from dasksice.readers.text import (
    ESCAPE,
    content_lines,
    fault,
    numbers_on,
    parse_rows,
    quoted,
    read_text,
)

_MOTION = re.compile(
    r"MOTION\s+Frames\s*:\s*(\d{1,18})\s+Frame\s+Time\s*:[ \t]*(.*)", re.IGNORECASE
)
_CHANNELS = [f"{axis}{kind}" for kind in ("rotation", "position") for axis in "xyz"]


class BvhReader(Reader):
    """Gives the position of every joint and end site, in the file's units, and times in seconds."""

    format: Literal["bvh"] = "bvh"

    patterns = ("*.bvh",)

    def read(self, path: Path) -> Iterator[Record]:
        text = read_text(path, errors=ESCAPE)
        if not (start := _MOTION.search(text)):
            raise InputError(f"{path}: there is no MOTION line followed by Frames and Frame Time")
        links, width = _read_hierarchy(path, text[: start.start()])
        line = text.count("\n", 0, start.end()) + 1
        if (interval := numbers_on(path, line, start[2].split(), 1)[0]) <= 0:
            raise fault(path, line, "the frame time must be positive")
        rows = parse_rows(text[start.end() :], path, first_line=line)
        motion = rows.matrix(width)
        if len(motion) != int(start[1]):
            raise rows.fault(-1, f"the motion has {len(motion)} frames, not the stated {start[1]}")
        rig = Rig(path, links, swings=False)
        points = rig.pose(path, motion, np.pi / 180)
        yield Record(points, skeleton=rig.skeleton, times=np.arange(len(points)) * interval)


def _statements(text: str) -> Iterator[tuple[int, list[str]]]:
    """The words of each line, with every brace as a statement of its own."""
    for number, line in content_lines(text):
        for part in re.split("([{}])", line):
            if cells := part.split():
                yield number, cells


def _read_hierarchy(path: Path, text: str) -> tuple[list[Link], int]:
    """The joints, and how many channels they have in all."""
    links: list[Link] = []
    inside: list[int] = []
    width, allowed = 0, "HIERARCHY ROOT"
    for number, (word, *cells) in _statements(text):
        if (keyword := word.upper()) not in allowed.split():
            expected = " or ".join(allowed.split())
            raise fault(path, number, f"expected {expected}, found {quoted(word)}")
        match keyword:
            case "ROOT" | "JOINT" | "END":
                name = f"{links[inside[-1]].name}_end" if keyword == "END" else " ".join(cells)
                links.append(Link(name, inside[-1] if inside else -1))
                check_count(path, 3 * len(links), "channels", MAX_CHANNELS)
                allowed = "{"
            case "{":
                inside.append(len(links) - 1)
                allowed = "OFFSET"
            case "OFFSET":
                links[-1].offset = numbers_on(path, number, cells, 3)
                allowed = "CHANNELS JOINT END }"
            case "CHANNELS":
                width += _add_channels(path, number, links[-1], cells, width)
                allowed = "JOINT END }"
            case "}":
                inside.pop()
                allowed = "JOINT END }" if inside else "MOTION"
    if allowed != "MOTION" or not width:
        raise InputError(f"{path}: the hierarchy is unfinished, or has no channels")
    return links, width


def _add_channels(path: Path, line: int, link: Link, cells: list[str], first_column: int) -> int:
    names = [cell.lower() for cell in cells[1:]]
    if cells[:1] != [str(len(names))] or len(set(names) & set(_CHANNELS)) != len(names):
        raise fault(path, line, "expected a count and that many channels, such as Zrotation")
    for column, name in enumerate(names, first_column):
        moves = link.turns if name.endswith("rotation") else link.shifts
        moves.append(("xyz".index(name[0]), column))
    return len(names)
