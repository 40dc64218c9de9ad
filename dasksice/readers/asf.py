"""Acclaim skeleton files (ASF), which give the bones that an AMC file moves."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from dasksice.errors import InputError, some
from dasksice.readers.kinematics import Link, Rig, rotation
from dasksice.readers.text import ESCAPE, content_lines, fault, numbers_on, quoted, read_text

_Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Body:
    """A rig, and how many values each bone has a frame. Columns follow the order of `widths`."""

    rig: Rig
    widths: dict[str, int]
    origin: np.ndarray
    length_unit: float
    radians_per_unit: float


class _Fields:
    """The `keyword value...` lines of one section or bone."""

    def __init__(self, path: Path, what: str, lines: list[_Line]) -> None:
        self.path, self.what = path, what
        self.lines = {cells[0].lower(): (number, cells[1:]) for number, cells in lines}

    def line(self, key: str, default: str | None = None) -> _Line:
        if key not in self.lines and default is None:
            raise InputError(f"{self.path}: {self.what} has no {key}")
        return self.lines.get(key, (0, (default or "").split()))

    def numbers(self, key: str, count: int, default: str | None = None) -> np.ndarray:
        return numbers_on(self.path, *self.line(key, default), count)


def read_body(path: Path) -> Body:
    """The skeleton in an ASF file."""
    return _parse(path, read_text(path, errors=ESCAPE))


# An actor's skeleton serves hundreds of motions. Keyed by its text, it is never stale.
@lru_cache(maxsize=16)
def _parse(path: Path, text: str) -> Body:
    sections = _sections(path, text)
    units = _Fields(path, ":units", sections.get(":units", []))
    root = _Fields(path, ":root", sections[":root"])
    if (length_unit := units.numbers("length", 1, "1")[0]) <= 0:
        raise fault(path, units.line("length")[0], "the unit of length must be positive")
    number, unit = units.line("angle", "deg")
    if (name := "".join(unit).lower()[:3]) not in ("deg", "rad"):
        raise fault(path, number, "the unit of angle is deg or rad")
    radians = np.pi / 180 if name == "deg" else 1.0

    bones = _bones(path, sections[":bonedata"])
    links = []
    widths: dict[str, int] = {}
    for name, parent in _tree(path, sections[":hierarchy"], list(bones)):
        if parent < 0:
            angles = root.numbers("orientation", 3, "0 0 0")
            link = Link(
                name, parent, basis=_basis(path, root.line("axis", "XYZ"), angles * radians)
            )
            freedoms = root.line("order")
        else:
            bone = bones[name]
            number, cells = bone.line("axis")
            angles = numbers_on(path, number, cells[:-1], 3)
            offset = bone.numbers("direction", 3) * bone.numbers("length", 1)
            link = Link(name, parent, offset, _basis(path, (number, cells[-1:]), angles * radians))
            freedoms = bone.line("dof", "")
        _free(path, link, freedoms, sum(widths.values()))
        links.append(link)
        widths[name] = len(freedoms[1])
    rig = Rig(path, links, swings=True, order=["root", *bones])
    return Body(rig, widths, root.numbers("position", 3, "0 0 0"), length_unit, radians)


def _sections(path: Path, text: str) -> dict[str, list[_Line]]:
    sections: dict[str, list[_Line]] = {}
    current: list[_Line] = []
    for number, line in content_lines(text):
        cells = line.replace(",", " ").split()
        if line.startswith(":"):
            current = sections.setdefault(cells[0].lower(), [])
        elif cells:
            current.append((number, cells))
    if missing := [name for name in (":root", ":bonedata", ":hierarchy") if name not in sections]:
        raise InputError(f"{path}: there is no {missing[0]} section")
    return sections


def _bones(path: Path, lines: list[_Line]) -> dict[str, _Fields]:
    bones: dict[str, _Fields] = {}
    block: list[_Line] = []
    for number, cells in lines:
        block.append((number, cells))
        if cells[0].lower() == "end":
            bone = _Fields(path, f"the bone at line {block[0][0]}", block)
            number, words = bone.line("name")
            if len(words) != 1 or words[0] in ("root", *bones):
                raise fault(path, number, "a bone needs a one-word name of its own")
            bones[words[0]], block = bone, []
    if block:
        raise fault(path, block[0][0], "this bone has no end")
    return bones


def _tree(path: Path, lines: list[_Line], bones: list[str]) -> list[tuple[str, int]]:
    """Each bone with the place of its parent in the list, parents first."""
    children: dict[str, list[str]] = {name: [] for name in ["root", *bones]}
    orphans = set(bones)
    for number, (parent, *names) in lines:
        if not names and parent.lower() in ("begin", "end"):
            continue
        for name in [parent, *names]:
            if name not in children:
                raise fault(path, number, f"there is no bone {quoted(name)}")
        for name in names:
            if name not in orphans:
                raise fault(path, number, f"{name} cannot be given another parent")
            orphans.remove(name)
        children[parent] += names
    tree = [("root", -1)]
    for place, (name, _) in enumerate(tree):
        tree += [(child, place) for child in children.pop(name)]
    if children:
        raise InputError(f"{path}: the hierarchy does not join {some(children)} to the root")
    return tree


def _basis(path: Path, order: _Line, angles: np.ndarray) -> np.ndarray:
    """The bone's own axes: x, y and z `angles`, applied in the given order."""
    letters = "".join(order[1]).lower()
    if sorted(letters) != ["x", "y", "z"]:
        raise fault(path, order[0], f"expected an order such as XYZ, found {quoted(letters)}")
    axes = ["xyz".index(letter) for letter in reversed(letters)]
    return rotation(axes, angles[axes].tolist())


def _free(path: Path, link: Link, freedoms: _Line, first_column: int) -> None:
    allowed = ["rx", "ry", "rz"] + (["tx", "ty", "tz"] if link.parent < 0 else [])
    for column, cell in enumerate(freedoms[1], first_column):
        if (name := cell.lower()) not in allowed:
            raise fault(path, freedoms[0], f"{quoted(cell)} is a repeated or unsupported freedom")
        allowed.remove(name)
        # ASF lists the innermost turn first.
        (link.turns if name[0] == "r" else link.shifts).insert(0, ("xyz".index(name[1]), column))
