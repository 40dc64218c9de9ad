"""A table's columns in memory, from text or from Parquet."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from sys import intern

import numpy as np

from dasksice.errors import InputError
from dasksice.readers.limits import MAX_VALUES, check_count
from dasksice.readers.table import parquet
from dasksice.readers.table.cells import (
    LIKE_A_NUMBER,
    NO_NUMBER,
    NO_VALUE,
    NUMBER,
    decimal_mark,
    tidy,
)
from dasksice.readers.table.layout import WHITESPACE, Layout
from dasksice.readers.table.roles import Roles
from dasksice.readers.table.rows import rows_of
from dasksice.readers.text import fault, parse_rows, quoted

_BLOCK_CELLS = 2**19
_TOTAL = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)
_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Sheet:
    """The columns at the positions `numeric` as one matrix, and the others as text."""

    numeric: list[int]
    numbers: np.ndarray
    texts: dict[int, np.ndarray]
    lines: np.ndarray | None = None
    seconds: np.ndarray | None = None

    def place(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"


def parquet_sheet(
    path: Path, roles_of: Callable[[tuple[str, ...]], Roles]
) -> tuple[tuple[str, ...], Roles, Sheet]:
    named = parquet.columns(path)
    roles, columns = roles_of(tuple(named)), list(named.values())
    seconds = None if roles.time is None else parquet.seconds(columns[roles.time])
    skipped = {*roles.ignored, *roles.indexes, *([] if seconds is None else [roles.time])}
    wanted = [at for at in range(len(columns)) if at not in skipped]
    textual = {*roles.ids, *roles.descriptive}
    numeric = [at for at in wanted if at not in textual and parquet.holds_numbers(columns[at])]
    numbers = np.empty((len(columns[0]), len(numeric)))
    for place, at in enumerate(numeric):
        numbers[:, place] = parquet.numbers(columns[at])
    try:
        texts = {at: parquet.texts(columns[at]) for at in sorted({*wanted} - {*numeric})}
    except (ValueError, NotImplementedError) as error:
        raise InputError(f"{path}: a column holds neither numbers nor text ({error})") from None
    return tuple(named), roles, Sheet(numeric, numbers, texts, None, seconds)


def text_sheet(
    path: Path,
    text: str,
    layout: Layout,
    roles: Roles,
    decimal: str | None,
    missing: tuple[str, ...],
) -> Sheet:
    start = layout.first.offset
    is_plain = text.find('"', start) == text.find("#", start) == -1 and decimal != layout.delimiter
    if is_plain and not (roles.ids or roles.descriptive):
        # Most tables hold only numbers, which the compiled scanner reads in one pass.
        with suppress(InputError):
            return _all_numbers(path, text[start:], layout, decimal, missing)
    return _cell_by_cell(path, text, layout, roles, decimal, missing)


@cache
def _no_number(missing: tuple[str, ...]) -> dict[str, float]:
    return dict.fromkeys((*NO_NUMBER, *missing), np.nan)


def _decimal(path: Path, text: str, delimiter: str) -> str:
    # Where semicolons separate cells, a point often groups thousands.
    if delimiter == ";" or "," in text:
        return decimal_mark(path, text, ".," if delimiter == ";" else ",")
    return "."


def _all_numbers(
    path: Path, body: str, layout: Layout, decimal: str | None, missing: tuple[str, ...]
) -> Sheet:
    delimiter, width = layout.delimiter, layout.width
    rows = parse_rows(
        body,
        path,
        first_line=layout.first.number,
        delimiter=delimiter.strip(WHITESPACE),
        decimal=decimal or ("." if delimiter == "," else _decimal(path, body, delimiter)),
        words=_no_number(missing),
    )
    return Sheet(list(range(width)), rows.matrix(width), {}, rows.lines)


def _cell_by_cell(
    path: Path,
    text: str,
    layout: Layout,
    roles: Roles,
    decimal: str | None,
    missing: tuple[str, ...],
) -> Sheet:
    width = layout.width
    rows = rows_of(path, text, layout.first, layout.delimiter, width)
    words = _no_number(missing)
    numeric: list[int] = []
    lines: list[np.ndarray] = []
    blocks, texts = [], {}
    while block := list(islice(rows, _BLOCK_CELLS // width + 1)):
        numbers, cells = zip(*block, strict=True)
        columns = list(zip(*cells, strict=True))
        if not lines:
            numeric, textual = _kinds(columns, roles, words)
            texts = {at: list[str]() for at in textual}
        for at, held in texts.items():
            meanings = {cell: _text_of(cell, missing) for cell in set(columns[at])}
            held += map(meanings.__getitem__, columns[at])
        # The leading 0 keeps a row of empty cells from being taken for a blank line.
        picked = zip(["0"] * len(block), *(columns[at] for at in numeric), strict=True)
        joined = "\n".join(map(_SEPARATOR.join, picked)).replace("\N{MINUS SIGN}", "-")
        if decimal is None and ("," in joined or "." in joined):
            decimal = _decimal(path, joined, layout.delimiter)
        try:
            parsed = parse_rows(
                joined, path, delimiter=_SEPARATOR, decimal=decimal or ".", words=words
            )
            blocks.append(parsed.matrix(len(numeric) + 1)[:, 1:])
        except InputError as error:
            raise next(_non_numbers(path, block, numeric, layout, decimal, words), error) from None
        lines.append(np.array(numbers))
        check_count(path, sum(map(len, lines)) * width, "values", MAX_VALUES)
    if not lines:
        raise InputError(f"{path}: the file holds no rows")
    for held in texts.values():
        if _TOTAL.fullmatch(held[-1]) and held.count(held[-1]) == 1 < len(held):
            raise fault(path, lines[-1][-1], f"{held[-1]!r} looks like a row of totals; remove it")
    arrays = {at: np.array(held, object) for at, held in texts.items()}
    return Sheet(numeric, np.concatenate(blocks), arrays, np.concatenate(lines))


def _text_of(cell: str, missing: tuple[str, ...]) -> str:
    cell = tidy(cell)
    return "" if cell in NO_VALUE or cell in missing else intern(cell)


def _kinds(
    columns: list[tuple[str, ...]], roles: Roles, words: dict[str, float]
) -> tuple[list[int], list[int]]:
    """The numeric columns and the textual ones. One number makes a column numeric, so that a
    damaged channel is an error and never passes for a description."""
    numeric, textual = [], []
    for at, cells in enumerate(columns):
        if at in roles.ignored:
            continue
        filled = (cell for cell in map(str.strip, cells) if cell not in words)
        if at in roles.ids or at in roles.descriptive:
            textual.append(at)
        elif at == roles.time or at in roles.indexes:
            # Numbers are checked, lest a row of totals pass for a frame.
            if NUMBER.fullmatch(next(filled, "0")):
                numeric.append(at)
            elif at == roles.time:
                textual.append(at)
        else:
            first = next(filled, "0")
            is_numeric = LIKE_A_NUMBER.match(first) or any(map(NUMBER.fullmatch, (first, *filled)))
            (numeric if is_numeric else textual).append(at)
    return numeric, textual


def _non_numbers(
    path: Path,
    block: Sequence[tuple[int, list[str]]],
    numeric: list[int],
    layout: Layout,
    decimal: str | None,
    words: dict[str, float],
) -> Iterator[InputError]:
    other_mark = "." if decimal == "," else ","
    for line, cells in block:
        for at in numeric:
            cell = cells[at].strip().replace("\N{MINUS SIGN}", "-")
            if cell not in words and (not NUMBER.fullmatch(cell) or other_mark in cell):
                name = repr(layout.names[at]) if layout.names and layout.names[at] else at
                cause = f"{quoted(cell)} in column {name} is not a number"
                if other_mark in cell and LIKE_A_NUMBER.match(cell):
                    hint = f"the decimal mark is {decimal or '.'!r}, and digits may not be grouped"
                else:
                    hint = "correct it, list it in `missing`, or `ignore` the column"
                yield fault(path, line, f"{cause}; {hint}")
