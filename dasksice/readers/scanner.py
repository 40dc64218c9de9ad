"""The compiled loop behind `text.parse_rows`: one pass from bytes to rows of numbers."""

import numpy as np

from dasksice.numerics.jit import jit

NEWLINE, SPACE, TAB, PLUS, MINUS, ZERO, LETTER_E = b"\n \t+-0e"
LOWER_CASE = 0x20

# Powers up to 1e22 are exact, so numbers of up to 15 digits are rounded correctly.
# Larger powers than these are left to Python, as a product's rounding could overflow.
_POWERS = np.array([float(f"1e{power}") for power in range(289)])
_MAX_DIGITS = 19

# Unsigned cursors spare every read Numba's test for a negative index.
_ONE, _TEN = np.uint64(1), np.uint64(10)
_FNV_OFFSET, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


def scan(
    data: np.ndarray, delimiter: int, row_break: int, decimal: int, comment: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Split `data`, which ends in a newline, into cells and rows. Unused marks are -1.

    Returns every cell's value, each row's offset into them, each row's line from 0, and the
    words: a row of (cell, first byte, end byte, hash) for each cell that is no plain number.
    """
    breaks, gaps = _count(data, delimiter, row_break)
    values, offsets, lines = np.empty(gaps + breaks), *np.zeros((2, breaks + 1), np.int64)
    marks = delimiter, row_break, decimal, comment
    # Few files have more words than rows. Those that do are scanned again, with room for all.
    words = np.empty((breaks, 4), np.int64)
    rows, count = _fill(data, *marks, values, offsets, lines, words)
    if count > len(words):
        words = np.empty((count, 4), np.int64)
        _fill(data, *marks, values, offsets, lines, words)
    return values[: offsets[rows]], offsets[: rows + 1], lines[:rows], words[:count]


@jit
def _count(data: np.ndarray, delimiter: int, row_break: int) -> tuple[int, int]:
    """At least as many as the rows, and as the other places where a cell ends."""
    breaks = gaps = 0
    for start in range(0, len(data), 2**15):
        # Narrow sums fit four times as many to a vector register.
        block, some_breaks, some_gaps = data[start : start + 2**15], np.uint16(0), np.uint16(0)
        for index in range(len(block)):
            byte = block[index]
            is_break = (byte == np.uint8(NEWLINE)) | (byte == np.uint8(row_break))
            is_gap = (byte <= np.uint8(SPACE)) | (byte == np.uint8(delimiter))
            some_breaks, some_gaps = (
                np.uint16(some_breaks + is_break),
                np.uint16(some_gaps + is_gap),
            )
        breaks, gaps = breaks + int(some_breaks), gaps + int(some_gaps)
    return breaks, gaps


@jit
def _fill(
    data: np.ndarray,
    delimiter: int,
    row_break: int,
    decimal: int,
    comment: int,
    values: np.ndarray,
    offsets: np.ndarray,
    lines: np.ndarray,
    words: np.ndarray,
) -> tuple[int, int]:
    """Fill the last four arrays, and return the numbers of rows and words."""

    # Closures are inlined. Separate functions would count references to `data` at every call.
    def ends_cell(byte: int) -> bool:
        gap = byte == delimiter if delimiter >= 0 else (byte == SPACE) | (byte == TAB)
        return gap | (byte == NEWLINE) | (byte == row_break)

    def digits(at: np.uint64, total: np.uint64) -> tuple[np.uint64, np.uint64]:
        while np.uint64(data[at] - ZERO) < _TEN:
            total = total * _TEN + np.uint64(data[at] - ZERO)
            at += _ONE
        return total, at

    def number(at: np.uint64) -> tuple[float, np.uint64]:
        """The number at `at` and where it ends, or NaN for one that is left to Python."""
        sign = 1.0 - 2.0 * (data[at] == MINUS)
        first = at + np.uint64((data[at] == MINUS) | (data[at] == PLUS))
        mantissa, at = digits(first, np.uint64(0))
        whole, power = np.int64(at - first), np.int64(0)
        # A lone zero before the point takes no room in the mantissa.
        room = _MAX_DIGITS + (data[first] == ZERO)
        if data[at] == decimal:
            first = at + _ONE
            mantissa, at = digits(first, mantissa)
            power = -np.int64(at - first)
        plain = 0 < whole - power <= room
        if data[at] | LOWER_CASE == LETTER_E:
            mark = data[at + _ONE]
            first = at + _ONE + np.uint64((mark == MINUS) | (mark == PLUS))
            exponent, at = digits(first, np.uint64(0))
            power += -np.int64(exponent) if mark == MINUS else np.int64(exponent)
            plain &= 0 < np.int64(at - first) <= 3 and abs(power) < len(_POWERS)
        size = np.nan
        if plain:
            size = mantissa / _POWERS[-power] if power < 0 else mantissa * _POWERS[power]
        return np.copysign(size, sign), at

    tab = TAB if delimiter != TAB else SPACE
    cells = rows = line = word_count = 0
    at = np.uint64(0)
    while at < np.uint64(len(data)):
        filled = False
        while True:
            while data[at] == SPACE or data[at] == tab:
                at += _ONE
            if data[at] == comment and cells == offsets[rows]:
                while data[at] != NEWLINE:
                    at += _ONE
            first, byte = at, data[at]
            ended = (byte == NEWLINE) | (byte == row_break)
            if ended and delimiter < 0:
                break
            value = np.nan
            if not ended and byte != delimiter:
                filled = True
                value, at = number(at)
                while delimiter >= 0 and (data[at] == SPACE or data[at] == tab):
                    at += _ONE
                if np.isnan(value) or not ends_cell(data[at]):
                    digest, at = _FNV_OFFSET, first
                    while not ends_cell(data[at]):
                        digest = (digest ^ np.uint64(data[at])) * _FNV_PRIME
                        at += _ONE
                    if word_count < len(words):
                        words[word_count, 0], words[word_count, 1] = cells, np.int64(first)
                        words[word_count, 2], words[word_count, 3] = np.int64(at), np.int64(digest)
                    word_count += 1
            values[cells] = value
            cells += 1
            if data[at] == NEWLINE or data[at] == row_break:
                break
            at += _ONE
        if filled:
            lines[rows] = line
            rows += 1
            offsets[rows] = cells
        cells = offsets[rows]
        line += data[at] == NEWLINE
        at += _ONE
    return rows, word_count
