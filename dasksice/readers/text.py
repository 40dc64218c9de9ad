"""The one way from a text file to numbers, with errors that name the file, line and cause."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dasksice.errors import InputError
from dasksice.readers.limits import MAX_TEXT_BYTES, check_file, check_shape
from dasksice.readers.scanner import scan

# The `errors` for formats whose published files have comments in any encoding, as HDM05's do.
ESCAPE = "backslashreplace"
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def fault(path: Path, line: int, cause: str) -> InputError:
    """The error for a line of a text file, counted from 1."""
    return InputError(f"{path}, line {line}: {cause}")


def quoted(text: str, limit: int = 40) -> str:
    """Some of a file's text, short and safe enough for a message."""
    return repr(text if len(text) <= limit else text[:limit] + "...")


def read_text(path: Path, encoding: str = "utf-8", errors: str = "strict") -> str:
    """The file's text, with plain line ends and no byte-order mark."""
    check_file(path, MAX_TEXT_BYTES)
    if path.name.lower().endswith(_WORKBOOKS):
        raise InputError(f"{path}: a workbook is not read; save its sheet as CSV UTF-8")
    try:
        text = path.read_text(encoding, errors)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeError as error:
        raise InputError(
            f"{path}: not {encoding.upper()} text ({error}); save it as UTF-8 or, for series in "
            'the table format, set their `encoding`, such as "cp1252" or "UTF-16"'
        ) from None
    if "\0" in text:
        raise InputError(f"{path}: not text; it is binary, damaged or saved as UTF-16")
    return text.removeprefix("\N{BYTE ORDER MARK}")


@dataclass(frozen=True)
class Rows:
    """The numbers of a text: row `i` is `values[offsets[i]:offsets[i + 1]]`, on `lines[i]`."""

    path: Path
    values: np.ndarray
    offsets: np.ndarray
    lines: np.ndarray

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def widths(self) -> np.ndarray:
        """How many values each row has."""
        return self.offsets[1:] - self.offsets[:-1]

    def fault(self, row: int, cause: str) -> InputError:
        """The error for a row."""
        return fault(self.path, self.lines[row] if len(self) else 1, cause)

    def block(self, first: int, count: int, width: int, what: str) -> np.ndarray:
        """The `count` rows from `first`, which must exist and each have `width` values."""
        if first + count > len(self):
            raise self.fault(-1, f"the file ends here, without {what}")
        offsets = self.offsets[first : first + count + 1]
        if (wrong := offsets[1:] - offsets[:-1] != width).any():
            row = first + int(wrong.argmax())
            raise self.fault(row, f"expected {width} values for {what}, found {self.widths[row]}")
        return self.values[offsets[0] : offsets[-1]].reshape(count, width)

    def count(self, row: int, what: str) -> int:
        """The row's one value, a whole number of `what`."""
        if row >= len(self):
            raise self.fault(-1, f"the file ends here, without the number of {what}")
        value = float(self.values[self.offsets[row]])
        if self.offsets[row + 1] - self.offsets[row] != 1 or value < 0 or not value.is_integer():
            raise self.fault(row, f"expected the number of {what}")
        return int(value)

    def matrix(self, width: int | None = None) -> np.ndarray:
        """The rows as one array. Each must have `width` values, by default as the first has."""
        if not len(self):
            raise InputError(f"{self.path}: the file holds no numbers")
        widths = self.widths
        width = width or int(widths[0])
        if (wrong := widths != width).any():
            row = int(wrong.argmax())
            raise self.fault(row, f"expected {width} values, found {widths[row]}")
        check_shape(self.path, (len(self), width))
        return self.values.reshape(-1, width)


def read_rows(path: Path) -> Rows:
    """The numbers of a file that holds nothing else, separated by spaces or tabs."""
    return parse_rows(read_text(path), path)


def content_lines(text: str, comment: str = "#") -> Iterator[tuple[int, str]]:
    """Each line that is neither blank nor a comment, stripped, with its number."""
    for number, raw in enumerate(text.split("\n"), 1):
        if (line := raw.strip()) and not line.startswith(comment):
            yield number, line


def numbers_on(path: Path, line: int, cells: Sequence[str], count: int) -> np.ndarray:
    """The `count` finite numbers in a few `cells` of a header line."""
    with suppress(ValueError):
        values = np.array([_number(cell, ".") for cell in cells])
        if len(values) == count and np.isfinite(values).all():
            return values
    raise fault(path, line, f"expected {count} number(s), found {quoted(' '.join(cells))}")


def parse_rows(
    text: str,
    path: Path,
    *,
    first_line: int = 1,
    delimiter: str = "",
    decimal: str = ".",
    comment: str = "#",
    row_break: str = "",
    words: Mapping[str, float] | None = None,
    expected: str = "a number",
) -> Rows:
    """Parse `text`, which starts at `first_line` of `path`, skipping blank and comment lines.

    Cells are split at `delimiter`, or at any run of spaces and tabs if there is none. An empty
    cell is NaN. `row_break` starts a new row within a line. `words` gives the value of cells
    that are not numbers, such as `{"NA": nan}`; any other word is an error, which says
    what was `expected`.
    """
    data = text.encode() + b"\n"
    marks = (ord(mark) if mark else -1 for mark in (delimiter, row_break, decimal, comment))
    values, offsets, lines, found = scan(np.frombuffer(data, np.uint8), *marks)
    rows = Rows(path, values, offsets, lines + first_line)
    if len(found):
        _, firsts, kinds = np.unique(found[:, 3], return_index=True, return_inverse=True)
        meanings = np.empty(len(firsts))
        for kind in firsts.argsort():
            cell, start, end, _ = found[firsts[kind]]
            word = data[start:end].decode().strip().strip('"')
            try:
                meanings[kind] = words[word] if words and word in words else _number(word, decimal)
            except ValueError:
                row = int(offsets.searchsorted(cell, side="right")) - 1
                place = f"value {cell - offsets[row] + 1}"
                raise rows.fault(row, f"{quoted(word)} ({place}) is not {expected}") from None
        values[found[:, 0]] = meanings[kinds]
    return rows


def _number(word: str, decimal: str) -> float:
    """What the scanner leaves: NaN, infinity, and quoted or very long numbers."""
    if "_" in word or (decimal != "." and "." in word):
        raise ValueError(word)
    return float(word.replace(decimal, ".") or "nan")
