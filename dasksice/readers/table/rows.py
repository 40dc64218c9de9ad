"""The cells of a text table, row by row."""

import csv
from collections.abc import Iterator
from pathlib import Path

from dasksice.readers.table.layout import WHITESPACE, Line, is_comment, split
from dasksice.readers.text import fault

_PIECE = 2**22


def rows_of(
    path: Path, text: str, first: Line, delimiter: str, width: int, padded: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row from line `first` on, with its line number. Blank rows and comments are skipped.

    A row must have `width` cells, unless short ones are to be `padded`.
    """
    lines = _lines(text, first.offset)
    numbered: Iterator[tuple[int, list[str]]]
    if delimiter == WHITESPACE:
        numbered = enumerate((split(line, delimiter) for line in lines), first.number)
    else:
        numbered = _csv_rows(path, lines, first.number, delimiter)
    for number, cells in numbered:
        if not "".join(cells).strip():
            continue
        if is_comment(cells[0]) and not (padded and len(cells) == width):
            continue
        if len(cells) != width:
            if "".join(cells[width:]).strip() or (len(cells) < width and not padded):
                raise fault(path, number, f"expected {width} cells, found {len(cells)}")
            cells = (cells + [""] * width)[:width]
        yield number, cells


def _lines(text: str, start: int) -> Iterator[str]:
    """The lines from `start` on, without ever holding them all."""
    while start < len(text):
        stop = text.find("\n", start + _PIECE)
        stop = len(text) if stop < 0 else stop
        yield from text[start:stop].split("\n")
        start = stop + 1


def _csv_rows(
    path: Path, lines: Iterator[str], first: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    number = first
    try:
        for cells in reader:
            # An open quote swallows the rows below it, separators and all.
            if reader.line_num > number - first + 1 and _holds_rows(cells, delimiter):
                raise csv.Error("a quotation mark is not closed")
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        raise fault(path, number, str(error)) from None


def _holds_rows(cells: list[str], delimiter: str) -> bool:
    return any(cell.count(delimiter) >= max(len(cells) - 1, 1) for cell in cells)
