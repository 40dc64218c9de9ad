"""What the `.ts` and `.arff` files of the UEA and UCR archives have in common."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from dasksice.errors import InputError, unknown
from dasksice.readers.base import Reader
from dasksice.readers.limits import check_shape
from dasksice.readers.names import Columns
from dasksice.readers.text import fault, parse_rows, quoted

_COPY = re.compile(r"(Dimension\d+|_eq|_nmv|_eq_nmv)(?=_(TRAIN|TEST)\.\w+$)")
_WHOLE = re.compile(r"(0|-?[1-9]\d{0,14})(\.0*)?")


class ArchiveReader(Reader):
    """A format of the archives, whose downloads hold altered copies beside each problem."""

    def select(self, found: list[str]) -> list[str]:
        """Leave out the one-channel, padded and imputed copies of files that are there."""
        present = set(found)
        originals = ((path, _COPY.sub("", path)) for path in found)
        return [path for path, original in originals if original == path or original not in present]


def header_lines(path: Path, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str, str]]:
    """Take `lines` up to `@data`, giving each one's number, lower-case keyword and the rest."""
    for number, line in lines:
        if not line.startswith("@"):
            raise fault(path, number, f"expected an @ line up to @data, found {quoted(line)}")
        keyword, *rest = line.split(maxsplit=1)
        if keyword.lower() == "@data":
            return
        yield number, keyword[1:].lower(), "".join(rest)
    raise InputError(f"{path}: the file ends before its @data line")


def split_column(path: Path) -> Columns:
    """The `split` column, TRAIN or TEST, of a file that is named for one."""
    split = path.stem.rpartition("_")[2].upper()
    return {"split": split} if split in ("TRAIN", "TEST") else {}


def class_labels(names: list[str]) -> dict[str, str | int]:
    """The label for each declared class: an integer if all are distinct whole numbers."""
    numbers = {name: int(match[1]) for name in names if (match := _WHOLE.fullmatch(name))}
    return {**numbers} if len(set(numbers.values())) == len(names) else {n: n for n in names}


def label_column(path: Path, line: int, name: str, labels: Mapping[str, str | int]) -> Columns:
    """The `label` column of a case, which is left out if the class is `?`."""
    if name in labels:
        return {"label": labels[name]}
    if name == "?":
        return {}
    cause = unknown("class", name[-40:], labels)
    raise fault(path, line, f"the line must end in a class from the header: {cause}")


def parse_case(path: Path, line: int, text: str) -> np.ndarray:
    """The (frames, channels) of values that are joined by commas, and channels by colons."""
    rows = parse_rows(
        text, path, first_line=line, delimiter=",", row_break=":", comment="", words={"?": np.nan}
    )
    channels, widths = text.count(":") + 1, rows.widths
    if len(rows) < channels:
        raise fault(path, line, "a channel has no values")
    if (widths != widths[0]).any():
        raise fault(path, line, f"channels have from {widths.min()} to {widths.max()} values")
    check_shape(f"{path}, line {line}", (int(widths[0]), channels))
    return rows.values.reshape(channels, -1).T
