"""The compiled loop behind `text.parse_rows`: one pass from bytes to rows of numbers."""

import numpy as np

from dasksice.numerics.jit import jit

NEWLINE, SPACE, TAB, PLUS, MINUS, ZERO, LETTER_E = b"\n \t+-0e"
LOWER_CASE = 0x20

# Powers up to 1e22 are exact, so numbers of up to 15 digits are rounded correctly.
_POWERS = np.array([float(f"1e{power}") for power in range(301)])
_MAX_DIGITS = 19

# Unsigned cursors spare every read Numba's test for a negative index.
_ONE, _TEN = np.uint64(1), np.uint64(10)
_FNV_OFFSET, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


@jit
def scan(
    data: np.ndarray, delimiter: int, row_break: int, decimal: int, comment: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Split `data`, which ends in a newline, into cells and rows. Unused marks are -1.

    Returns every cell's value, each row's offset into them, each row's line from 0, and the
    words: a row of (cell, first byte, end byte, hash) for each cell that is no plain number.
    """
    breaks = gaps = 0
    for index in range(len(data)):
        byte = data[index]
        breaks += (byte == NEWLINE) | (byte == row_break)
        gaps += (byte <= SPACE) | (byte == delimiter)
    values = np.empty(gaps + breaks)
    offsets = np.zeros(breaks + 1, np.int64)
    lines = np.empty(breaks, np.int64)
    words = np.empty((0, 4), np.int64)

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
                value, at = _number(data, at, decimal)
                while delimiter >= 0 and (data[at] == SPACE or data[at] == tab):
                    at += _ONE
                if np.isnan(value) or not _ends_cell(data[at], delimiter, row_break):
                    digest, at = _word(data, first, delimiter, row_break)
                    if word_count == 0:
                        words = np.empty((len(values) - cells, 4), np.int64)
                    words[word_count, 0], words[word_count, 1] = cells, np.int64(first)
                    words[word_count, 2], words[word_count, 3] = np.int64(at), digest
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
    return values[:cells], offsets[: rows + 1], lines[:rows], words[:word_count]


@jit
def _ends_cell(byte: int, delimiter: int, row_break: int) -> bool:
    gap = byte == delimiter if delimiter >= 0 else (byte == SPACE) | (byte == TAB)
    return gap | (byte == NEWLINE) | (byte == row_break)


@jit
def _word(
    data: np.ndarray, at: np.uint64, delimiter: int, row_break: int
) -> tuple[np.int64, np.uint64]:
    digest = _FNV_OFFSET
    while not _ends_cell(data[at], delimiter, row_break):
        digest = (digest ^ np.uint64(data[at])) * _FNV_PRIME
        at += _ONE
    return np.int64(digest), at


@jit
def _digits(data: np.ndarray, at: np.uint64, total: np.uint64) -> tuple[np.uint64, np.uint64]:
    while np.uint64(data[at] - ZERO) < _TEN:
        total = total * _TEN + np.uint64(data[at] - ZERO)
        at += _ONE
    return total, at


@jit
def _number(data: np.ndarray, at: np.uint64, decimal: int) -> tuple[float, np.uint64]:
    """The number at `at` and where it ends, or NaN for one that is left to Python."""
    sign = 1.0 - 2.0 * (data[at] == MINUS)
    first = at + np.uint64((data[at] == MINUS) | (data[at] == PLUS))
    mantissa, at = _digits(data, first, np.uint64(0))
    digits, power = np.int64(at - first), np.int64(0)
    # A lone zero before the point takes no room in the mantissa.
    room = _MAX_DIGITS + (data[first] == ZERO)
    if data[at] == decimal:
        first = at + _ONE
        mantissa, at = _digits(data, first, mantissa)
        power = -np.int64(at - first)
    if not 0 < digits - power <= room:
        return np.nan, at
    if data[at] | LOWER_CASE == LETTER_E:
        mark = data[at + _ONE]
        first = at + _ONE + np.uint64((mark == MINUS) | (mark == PLUS))
        exponent, at = _digits(data, first, np.uint64(0))
        power += -np.int64(exponent) if mark == MINUS else np.int64(exponent)
        if not 0 < np.int64(at - first) <= 3 or abs(power) >= len(_POWERS):
            return np.nan, at
    size = mantissa / _POWERS[-power] if power < 0 else mantissa * _POWERS[power]
    return np.copysign(size, sign), at
