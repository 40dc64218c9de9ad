"""The `table` format: a file is one sequence, or many that an id column tells apart."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import isnan
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, StrictBool, StrictInt, field_validator

from dasksice.errors import InputError
from dasksice.options import Several
from dasksice.readers.base import Reader, Record
from dasksice.readers.limits import check_shape
from dasksice.readers.table import clock, parquet
from dasksice.readers.table.cells import LIKE_A_NUMBER
from dasksice.readers.table.layout import find_layout
from dasksice.readers.table.roles import Roles, assign_roles
from dasksice.readers.table.sheets import Sheet, parquet_sheet, text_sheet
from dasksice.readers.text import quoted, read_text

Selection = slice | np.ndarray

# Tables that BIDS and other layouts keep beside their series.
_NOT_SERIES = ("participants.tsv", "_events.tsv", "_scans.tsv", "_sessions.tsv", "readme.txt")


class Table(Reader):
    """Options left out are found from the file. Columns go by name, or by number from 0."""

    format: Literal["table"] = "table"

    encoding: str = "utf-8"
    delimiter: Literal[",", ";", "\t", "|", " "] | None = None
    decimal: Literal[".", ","] | None = None
    header: StrictBool | Annotated[StrictInt, Field(ge=1)] | None = Field(
        None, description="Whether there is a header, or the number of its line"
    )
    rows: Literal["frames", "channels"] = "frames"
    id: Several[StrictInt | str] | None = Field(None, description="Columns that name sequences")
    time: Literal[False] | StrictInt | str | None = None
    time_unit: Literal["s", "ms", "us", "ns", "min"] | None = None
    time_format: str | None = Field(None, description="For strptime")
    sort: bool = Field(False, description="Put each sequence's rows in order of time")
    columns: Several[str] = Field((), description="Columns that describe, such as a numeric label")
    ignore: Several[StrictInt | str] = ()
    missing: Several[str] = Field((), description="Further words for a missing value")
    guess: bool = Field(True, description="Know index, time, id and label columns by their names")

    patterns = ("*.csv", "*.tsv", "*.txt", "*.dat", "*.1D", "*.parquet", "*.pq")

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f'{name!r} is not an encoding such as "cp1252" or "UTF-16"') from None
        return name

    @field_validator("time", mode="plain")
    @classmethod
    def _check_time(cls, given: Any) -> Any:
        # Python takes 0 for False, which would turn "column 0" into "no column".
        if given is True or not isinstance(given, int | str | None):
            raise ValueError("give the name or number of a column, or false")
        return given

    def select(self, found: list[str]) -> list[str]:
        return [path for path in found if not path.lower().endswith(_NOT_SERIES)]

    def read(self, path: Path) -> Iterator[Record]:
        counts = {}
        names: tuple[str, ...] | None
        if parquet.is_parquet(path):
            names, roles, sheet = parquet_sheet(path, lambda own: self._roles(path, own, len(own)))
        else:
            text = read_text(path, self.encoding)
            layout = find_layout(path, text, self.delimiter, self.header)
            names, counts["title lines skipped"] = layout.names, layout.titles
            roles = self._roles(path, names, layout.width)
            sheet = text_sheet(path, text, layout, roles, self.decimal, self.missing)
        if self.rows == "channels":
            return iter([_transposed(path, sheet, roles, counts)])
        return self._records(path, names, roles, sheet, counts)

    def _roles(self, path: Path, names: tuple[str, ...] | None, width: int) -> Roles:
        try:
            if self.rows == "channels":
                # Headings are then time points, and say nothing of roles.
                return assign_roles(None, width, (), False, self.ignore, (), False)
            time, columns = self.time, self.columns
            return assign_roles(names, width, self.id, time, self.ignore, columns, self.guess)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def _records(
        self,
        path: Path,
        names: tuple[str, ...] | None,
        roles: Roles,
        sheet: Sheet,
        counts: dict[str, int],
    ) -> Iterator[Record]:
        def heading(at: int) -> str:
            return names[at] if names else f"column{at}"

        places = _channel_places(path, names, roles, sheet)
        channels = names and tuple(names[sheet.numeric[place]] for place in places)
        whole = len(places) == len(sheet.numeric)
        values = sheet.numbers if whole else sheet.numbers.take(places, axis=1)
        times = None
        if roles.time is not None:
            times = self._times(path, heading(roles.time), roles.time, sheet)
            counts[f"files with time stamps in column {heading(roles.time)!r}"] = 1
        for at in roles.indexes:
            counts[f"files with an index column {heading(at)!r}, left out"] = 1
        described = {heading(at): cells for at, cells in sheet.texts.items() if at != roles.time}
        for at in sheet.texts.keys() - roles.taken:
            if word := next(filter(LIKE_A_NUMBER.match, sheet.texts[at]), None):
                raise InputError(
                    f"{path}: column {heading(at)!r} holds numbers as text, such as "
                    f"{quoted(word)}; store them as numbers, or list it in `columns` or `ignore`"
                )
        groups = _sequences(path, sheet, roles, explicit=self.id is not None)
        if groups is None and roles.ids:
            counts[f"files with an index column {heading(roles.ids[0])!r}, left out"] = 1
            del described[heading(roles.ids[0])]
        for name, rows in (groups or {"": slice(None)}).items():
            if times is not None:
                rows = self._in_time(path, sheet, times, rows)
            check_shape(path, (frames := values[rows]).shape)
            steady: dict[str, Any] = {}
            varying = {}
            for column, cells in described.items():
                if ((own := cells[rows]) == own[0]).all():
                    steady[column] = own[0]
                else:
                    varying[column] = own
            steady |= {"id": name} if name else {}
            own_times = None if times is None else times[rows]
            yield Record(frames, name, steady, channels, None, own_times, counts, varying)
            counts = {}

    def _times(self, path: Path, name: str, at: int, sheet: Sheet) -> np.ndarray:
        if sheet.seconds is not None:
            return sheet.seconds
        if at in sheet.numeric:
            stamps = sheet.numbers[:, sheet.numeric.index(at)]
            return clock.in_seconds(stamps, name, self.time_unit)
        return clock.seconds_of(sheet.texts[at], name, path, self.time_unit, self.time_format)

    def _in_time(self, path: Path, sheet: Sheet, times: np.ndarray, rows: Selection) -> Selection:
        """The rows of one sequence, in order of time."""
        own = times[rows]
        if (rising := own[1:] >= own[:-1]).all() and not isnan(own[0]):
            return rows
        numbers = np.arange(len(times))[rows]
        if (blank := np.isnan(own)).any():
            raise InputError(f"{path}, {sheet.place(numbers[blank.argmax()])}: no time stamp")
        if self.sort:
            return numbers[own.argsort(kind="stable")]
        raise InputError(
            f"{path}, {sheet.place(numbers[rising.argmin() + 1])}: time goes backwards. Set `id` "
            "if another sequence starts here, sort = true if rows are out of order, or "
            "time = false if these are no time stamps"
        )


def _channel_places(
    path: Path, names: tuple[str, ...] | None, roles: Roles, sheet: Sheet
) -> list[int]:
    """Which of the sheet's numeric columns are channels."""
    taken = roles.taken
    places = [place for place, at in enumerate(sheet.numeric) if at not in taken]
    # A separator at the end of every line makes one more column, which is empty.
    while not names and places and _is_blank(sheet.numbers[:, places[-1]]):
        places.pop()
    for at in roles.indexes:
        unnamed = names and not names[at] and at in sheet.numeric[1:]
        if unnamed and not _is_blank(sheet.numbers[:, sheet.numeric.index(at)]):
            raise InputError(f"{path}: column {at} has no heading; give it one, or `ignore` it")
    if not places:
        raise InputError(f"{path}: no column holds a channel of numbers")
    return places


def _is_blank(column: np.ndarray) -> bool:
    return isnan(column[0]) and bool(np.isnan(column).all())


def _sequences(
    path: Path, sheet: Sheet, roles: Roles, explicit: bool
) -> dict[str, Selection] | None:
    """The rows of each id, in order of appearance. None if ids are absent, or count the rows."""
    if not roles.ids:
        return None
    parts = [sheet.texts[at] for at in roles.ids]
    for cells in parts:
        if (blank := cells == "").any():
            raise InputError(f"{path}, {sheet.place(int(blank.argmax()))}: the id is missing")
    changes = np.any([cells[1:] != cells[:-1] for cells in parts], axis=0)
    edges = [0, *(np.flatnonzero(changes) + 1).tolist(), len(parts[0])]
    runs = defaultdict(list)
    for first, stop in pairwise(edges):
        runs["_".join(cells[first] for cells in parts)].append((first, stop))
    if not explicit and len(runs) == len(parts[0]) > 1:
        return None
    return {
        name: slice(*own[0]) if len(own) == 1 else np.concatenate([np.arange(*run) for run in own])
        for name, own in runs.items()
    }


def _transposed(path: Path, sheet: Sheet, roles: Roles, counts: dict[str, int]) -> Record:
    """A table with a row for each channel, which a column of text may name."""
    if len(sheet.texts) > 1:
        raise InputError(f"{path}: several columns hold text; `ignore` all but the channel names")
    values = sheet.numbers.take(_channel_places(path, None, roles, sheet), axis=1).T
    if len(values) > 1 and len(values[0]) > 2 and (np.diff(values[0]) == 1).all():
        counts["files with a column that numbers the channels, left out"] = 1
        values = values[1:]
    check_shape(path, values.shape)
    names = next((tuple(cells) for cells in sheet.texts.values()), None)
    return Record(values, channels=names, counts=counts)
