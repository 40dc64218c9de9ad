"""Weka's ARFF as the UEA and UCR archives use it: a case a line, with its class last."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from dasksice.errors import InputError
from dasksice.readers import uea
from dasksice.readers.base import Record
from dasksice.readers.text import ESCAPE, content_lines, fault, quoted, read_text

_QUOTES = "'\""
_ATTRIBUTE = re.compile(r"""('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""")
_CLASS = re.compile(r"""'[^']*'|"[^"]*"|[^\s,][^,]*""")


class ArffReader(uea.ArchiveReader):
    """Each numeric attribute is a time point. In a relational attribute, each row is a channel."""

    format: Literal["arff"] = "arff"

    patterns = ("*.arff",)

    def read(self, path: Path) -> Iterator[Record]:
        lines = content_lines(read_text(path, errors=ESCAPE), comment="%")
        frames, labels = _read_header(path, lines)
        split, channels = uea.split_column(path), 0
        for case, (number, line) in enumerate(lines):
            columns = dict(split)
            if labels is not None:
                line, name = _split_class(line)
                columns |= uea.label_column(path, number, name, labels)
            # The rows of a relational value are joined by a written-out "\n".
            values = uea.parse_case(path, number, line.strip(_QUOTES).replace("\\n", ":"))
            channels = channels or values.shape[1]
            if values.shape != (frames, channels):
                found = f"{values.shape[1]} of {len(values)}"
                raise fault(
                    path, number, f"expected {channels} rows of {frames} values, not {found}"
                )
            # The format has one length, so shorter cases are padded with "?".
            padding = int(np.isnan(values[::-1]).all(axis=1).argmin())
            yield Record(values[: frames - padding], str(case), columns)
        if not channels:
            raise InputError(f"{path}: there are no cases after @data")


def _read_header(
    path: Path, lines: Iterator[tuple[int, str]]
) -> tuple[int, dict[str, str | int] | None]:
    frames, labels, ended = 0, None, False
    for number, keyword, rest in uea.header_lines(path, lines):
        if keyword in ("relation", "end"):
            ended |= keyword == "end"
            continue
        match = _ATTRIBUTE.fullmatch(rest) if keyword == "attribute" else None
        kind = match[2] if match and labels is None else ""
        if kind.startswith("{") and kind.endswith("}") and frames:
            labels = uea.class_labels([_unquote(name) for name in _CLASS.findall(kind[1:-1])])
        elif kind.lower() in ("numeric", "real", "integer") and not ended:
            if match and _unquote(match[1]).lower() in ("target", "class", "label"):
                raise fault(path, number, "the class must be nominal, as in {1,2,3}")
            frames += 1
        elif kind.lower() != "relational" or frames:
            raise fault(
                path,
                number,
                "expected numeric attributes, or one relational attribute of them, and then "
                f"one nominal class; found {quoted(f'@{keyword} {rest}')}",
            )
    return frames, labels


def _split_class(line: str) -> tuple[str, str]:
    opening = line.rfind(line[-1], 0, -1) if line[-1] in _QUOTES else len(line)
    comma = max(line.rfind(",", 0, opening), 0)
    return line[:comma].rstrip(), _unquote(line[comma + 1 :])


def _unquote(text: str) -> str:
    return text.strip().strip(_QUOTES)
