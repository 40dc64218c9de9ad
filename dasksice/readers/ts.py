"""The `.ts` format of aeon and sktime: `@` headers, then a case a line."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from dasksice.errors import InputError
from dasksice.readers import uea
from dasksice.readers.base import Record
from dasksice.readers.text import ESCAPE, content_lines, fault, numbers_on, quoted, read_text

_NO_BRACKETS = str.maketrans("", "", "()")


@dataclass
class _Header:
    stamped: bool = False
    equal_length: bool = False
    has_target: bool = False
    labels: dict[str, str | int] | None = None
    channels: int | None = None
    frames: int | None = None


class TsReader(uea.ArchiveReader):
    """Every case must agree with the header. Time stamps must be numbers that channels share."""

    format: Literal["ts"] = "ts"

    patterns = ("*.ts",)

    def read(self, path: Path) -> Iterator[Record]:
        lines = (
            item for item in content_lines(read_text(path, errors=ESCAPE)) if item[1][0] != "%"
        )
        header = _read_header(path, lines)
        split, case = uea.split_column(path), -1
        for case, (number, line) in enumerate(lines):
            columns = dict(split)
            if header.labels is not None or header.has_target:
                line, _, last = line.rpartition(":")
                if header.labels is not None:
                    columns |= uea.label_column(path, number, last.strip(), header.labels)
                else:
                    columns["target"] = float(numbers_on(path, number, [last], 1)[0])
            if header.stamped:
                values, times = _stamped_case(path, number, line)
            else:
                values, times = uea.parse_case(path, number, line), None
            _check_case(path, number, header, *values.shape)
            yield Record(values, str(case), columns, times=times)
        if case < 0:
            raise InputError(f"{path}: there are no cases after @data")


def _read_header(path: Path, lines: Iterator[tuple[int, str]]) -> _Header:
    header = _Header()
    for number, keyword, rest in uea.header_lines(path, lines):
        value, *names = rest.split() or [""]
        if keyword in ("dimensions", "dimension", "serieslength"):
            size = int(numbers_on(path, number, rest.split(), 1)[0])
            setattr(header, "frames" if keyword == "serieslength" else "channels", size)
        elif keyword in ("timestamps", "univariate", "equallength", "classlabel", "targetlabel"):
            if value.lower() not in ("true", "false"):
                raise fault(path, number, f"@{keyword} is true or false, not {quoted(value)}")
            match keyword if value.lower() == "true" else None:
                case "timestamps":
                    header.stamped = True
                case "univariate":
                    header.channels = header.channels or 1
                case "equallength":
                    header.equal_length = True
                case "targetlabel":
                    header.has_target = True
                case "classlabel":
                    header.labels = uea.class_labels(names)
        elif keyword not in ("problemname", "missing"):
            raise fault(path, number, f"unknown header {quoted('@' + keyword)}")
    return header


def _stamped_case(path: Path, line: int, text: str) -> tuple[np.ndarray, np.ndarray]:
    pairs = uea.parse_case(path, line, text.translate(_NO_BRACKETS))
    if not 2 * text.count("(") == 2 * text.count(")") == pairs.size or len(pairs) % 2:
        raise fault(path, line, "with @timestamps true, each value is written (time,value)")
    times, values = pairs[::2], pairs[1::2]
    if (times != times[:, :1]).any():
        raise fault(path, line, "the channels have different time stamps")
    return values, times[:, 0]


def _check_case(path: Path, line: int, header: _Header, frames: int, channels: int) -> None:
    """Hold the case to the header, and to the first case where the header gives no size."""
    header.channels = header.channels or channels
    header.frames = header.frames or frames
    if channels != header.channels:
        raise fault(path, line, f"expected {header.channels} channels, found {channels}")
    if header.equal_length and frames != header.frames:
        cause = f"with @equalLength true, expected {header.frames} values a channel, found {frames}"
        raise fault(path, line, cause)
