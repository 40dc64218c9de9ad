"""How a text table is laid out: its separator, its headings, and where its rows start."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from dasksice.errors import InputError
from dasksice.readers.limits import MAX_CHANNELS, check_count
from dasksice.readers.table.cells import NO_NUMBER, NUMBER, tidy
from dasksice.readers.text import fault, quoted

WHITESPACE = " "
_DELIMITERS = "\t;|,"
_HEAD_LINES = 200
_LINE = re.compile(r"^[^\n]*[^\s,;|\"][^\n]*", re.MULTILINE)
# Neither a spreadsheet's error value nor an id such as #12 starts a comment.
_COMMENT = re.compile(r"\s*#(?!\d|N/A|NAME\?|[A-Z/0]+!)")
_PLAIN_START = re.compile(r"(?:([^\n]++)\n)??([-+0-9.eE,;\t ]++)\n([^\n]*)")
_QUOTED = re.compile(r'"[^"]*"')
_WORDS = re.compile(r'"([^"]*)"|(\S+)')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_UNIT = re.compile(r"|[(\[].*[)\]]|[-%°1]|[µumnk]?(s|g|m|V|T|N|Hz)|sec|deg|rad|°C|\S+/\S+")


class Line(NamedTuple):
    number: int
    offset: int
    text: str


@dataclass(frozen=True)
class Layout:
    """`names` is None without a header. Rows have `width` cells, and start on line `first`."""

    delimiter: str
    names: tuple[str, ...] | None
    first: Line
    width: int
    titles: int = 0


def split(text: str, delimiter: str) -> list[str]:
    """The cells of one line."""
    if '"' not in text:
        return text.split() if delimiter == WHITESPACE else [*map(str.strip, text.split(delimiter))]
    if delimiter == WHITESPACE:
        return [inside or bare for inside, bare in _WORDS.findall(text)]
    try:
        return [
            *map(str.strip, next(csv.reader([text], delimiter=delimiter, skipinitialspace=True)))
        ]
    except csv.Error:
        return [text]


def lines_of(text: str) -> Iterator[Line]:
    """The lines that hold more than separators."""
    number, counted = 1, 0
    for match in _LINE.finditer(text):
        number += text.count("\n", counted, match.start())
        counted = match.start()
        yield Line(number, counted, match[0])


def find_delimiter(text: str, lines: list[str]) -> str:
    """The first candidate that most of the `lines` have, outside quotes."""
    if hint := _EXCEL_HINT.match(text):
        return hint[1]
    bare = [_QUOTED.sub("q", line).strip() for line in lines]
    most = (mark for mark in _DELIMITERS if 2 * sum(mark in line for line in bare) > len(bare))
    return next(most, WHITESPACE)


def find_layout(path: Path, text: str, delimiter: str | None, header: bool | int | None) -> Layout:
    """The layout of a table of numbers, in which the rows are told from headings by content."""
    if not (delimiter or header) and (plain := _plain_layout(text, header is None)):
        return plain
    typical = _typical_lines(text)
    if not typical:
        raise InputError(f"{path}: the file holds no rows")
    delimiter = delimiter or find_delimiter(text, typical)
    check_count(path, typical[0].count(delimiter.strip() or "\0"), "columns", MAX_CHANNELS)
    rows = sorted((split(line, delimiter) for line in typical), key=len)
    width = len(rows[len(rows) // 2])
    model = max((row for row in rows if len(row) == width), key=_numbers_in)
    numeric = [at for at, cell in enumerate(model) if _is_number(cell) or cell in NO_NUMBER]
    lines = islice(lines_of(text), _HEAD_LINES if header in (None, True, False) else None)
    if not isinstance(header, bool | None):
        return _under_line(path, lines, header, delimiter, width)
    above: list[Line] = []
    for line in lines:
        cells = split(line.text, delimiter)
        if not is_comment(line.text) and _is_row(cells, numeric, width):
            break
        if line.text.count('"') % 2 and not is_comment(line.text):
            raise fault(path, line.number, "a quotation mark is not closed")
        above.append(line)
    else:
        cause = f"found no row of numbers; the last line is {quoted(typical[-1])}"
        raise InputError(f"{path}: {cause}. Check the `delimiter`, or give the `header` line")
    names = None if header is False else _names(path, above, delimiter, width)
    if (
        names is None
        and header is not False
        and (header or _numbers_as_names(path, line, cells, model))
    ):
        return _under_line(path, lines_of(text), line.number, delimiter, width)
    titles = sum(not is_comment(one.text) for one in above) - (names is not None)
    return Layout(delimiter, names, line, width, max(titles, 0))


def is_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def _plain_layout(text: str, may_have_header: bool) -> Layout | None:
    """The layout of a file that starts with decimal fractions, under one header at most.

    Most files do, and a full search would cost as much as reading their numbers.
    """
    if not (match := _PLAIN_START.match(text)):
        return None
    top, row, following = match.groups()
    delimiter = next((mark for mark in _DELIMITERS if mark in row.strip()), WHITESPACE)
    widths = {
        len(line.split()) if delimiter == WHITESPACE else line.count(delimiter) + 1
        for line in (row, following)
    }
    if "." not in row or len(widths) > 1 or (width := widths.pop()) > MAX_CHANNELS:
        return None
    if top is None:
        return Layout(delimiter, None, Line(1, 0, row), width)
    names = _plain_names(top, delimiter, width) if may_have_header else None
    return Layout(delimiter, names, Line(2, len(top) + 1, row), width) if names else None


@lru_cache(maxsize=64)
def _plain_names(text: str, delimiter: str, width: int) -> tuple[str, ...] | None:
    return None if _numbers_in(split(text, delimiter)) else _headings(text, delimiter, width)


def _typical_lines(text: str) -> list[str]:
    """The last few lines: titles and headings are at the other end."""
    reach = 512
    while True:
        tail = text[-reach:].split("\n")[reach < len(text) :]
        lines = [line for line in tail[-50:] if line.strip(' \t,;|"') and not is_comment(line)]
        if len(lines) >= 3 or reach >= len(text) or len(tail) > 50:
            return lines[-3:] or [one.text for one in islice(lines_of(text), 50)][-3:]
        reach *= 8


def _is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def _numbers_in(cells: list[str]) -> int:
    return sum(map(bool, map(NUMBER.fullmatch, cells)))


def _is_row(cells: list[str], numeric: list[int], width: int) -> bool:
    """Whether a line is data, though perhaps damaged, and not a title or a heading."""
    if len(cells) != width:
        filled = [cell for cell in cells if cell]
        return 2 * _numbers_in(filled) > len(filled)
    filled = [cells[at] for at in numeric if cells[at] not in NO_NUMBER]
    if not filled:
        return any(cells[at] for at in numeric)
    numbers = [cell for cell in filled if _is_number(cell)]
    has_fraction = 2 * len(filled) > width and not all(map(str.isdecimal, numbers))
    return 2 * len(numbers) > len(filled) or has_fraction


def _names(path: Path, above: list[Line], delimiter: str, width: int) -> tuple[str, ...] | None:
    candidates = []
    plain = [line for line in above if not is_comment(line.text)]
    for line in plain or above[-1:]:
        if names := _headings(line.text, delimiter, width):
            candidates.append((line, names))
    if not candidates and plain:
        last = above[-1]
        if names := _headings(last.text, delimiter, width):
            return names
        filled = sum(map(bool, split(last.text, delimiter)))
        if delimiter != WHITESPACE and filled > max(width // 2, 2):
            raise fault(path, last.number, f"{filled} headings, but the rows have {width} cells")
    if len(candidates) > 1 and all(map(_UNIT.fullmatch, candidates[-1][1])):
        candidates.pop()
    if len(candidates) > 1:
        (upper, _), (lower, _) = candidates[-2:]
        if lower.number == upper.number + 1 and delimiter != WHITESPACE and width > 1:
            raise InputError(
                f"{path}: either line {upper.number} or line {lower.number} could be the header; "
                "set `header` to its number"
            )
    return candidates[-1][1] if candidates else None


def _headings(text: str, delimiter: str, width: int) -> tuple[str, ...] | None:
    """The line as a heading for each column, if it is that. An index may go without one."""
    comment = is_comment(text)
    if comment and delimiter == WHITESPACE:
        text = text.lstrip().removeprefix("#")
    names = [tidy(cell.lstrip("#")) for cell in split(text, delimiter)]
    while len(names) > width and not names[-1]:
        names.pop()
    filled = sum(map(bool, names))
    if len(names) == width - 1 == filled > 1 and not comment and text.startswith('"'):
        names.insert(0, "")  # R writes row names under no heading at all.
    complete = len(names) == width or (delimiter != WHITESPACE and len(names) == width - 1 > 1)
    if not complete or (filled < 2 and not names[-1]):
        return None
    if names[0] and 2 * filled <= width and not names[-1]:
        return None  # A title, padded with separators by a spreadsheet.
    return (*names, "")[:width]


def _numbers_as_names(path: Path, line: Line, cells: list[str], later: list[str]) -> bool:
    """Whether a first row of numbers is a header, as pandas and atlases write them."""
    if len(cells) != len(later):
        return False
    first = 0 if cells[0].isdecimal() else 1
    while len(cells) > first and not cells[-1]:
        cells = cells[:-1]
    if len(cells) - first < 2 or _is_number(cells[0]) == bool(first):
        return False
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells[first:]):
        return False
    steps = {after - before for before, after in pairwise(map(int, cells[first:]))}
    if min(steps) <= 0:
        return False
    counting = steps == {1} and cells[first] in ("0", "1")
    fractions = sum(not cell.lstrip("-").isdecimal() for cell in later[first:] if _is_number(cell))
    if counting and (fractions >= 2 or first):
        return True
    if len(cells) - first > 2 and (counting or 2 * fractions > len(later)):
        cause = f"{quoted(line.text)} could be a header or a frame; set header = true or false"
        raise fault(path, line.number, cause)
    return False


def _under_line(
    path: Path, lines: Iterator[Line], number: int, delimiter: str, width: int
) -> Layout:
    """The layout of a table whose header is on the line with that number."""
    below = (line for line in lines if line.number >= number)
    top = next(below, None)
    names = _headings(top.text, delimiter, width) if top and top.number == number else None
    if names is None:
        raise fault(path, number, f"expected a header of {width} names")
    for line in below:
        cells = split(line.text, delimiter)
        if not is_comment(line.text) and any(_is_number(cell) or cell == "NA" for cell in cells):
            return Layout(delimiter, names, line, width)
    raise fault(path, number, "no row of numbers follows the header")
