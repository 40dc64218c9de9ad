"""The job's [data] table: where the sequences are, how to read them, and which to use."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    StrictInt,
    field_validator,
    model_validator,
)

from dasksice.errors import unknown
from dasksice.features.skeletons import SkeletonSpec
from dasksice.options import Options, Several, listed
from dasksice.readers import make_reader, reader_class
from dasksice.readers.base import Reader
from dasksice.settings.locations import Location, anchor
from dasksice.settings.split import Value, Values

_SECONDS = {"ms": 1e-3, "s": 1.0, "min": 60.0}
_DURATION = re.compile(rf"(\d+\.?\d*|\.\d+) ?({'|'.join(_SECONDS)})")


def _check_span(given: Any) -> Any:
    frames = isinstance(given, int) and given > 0
    if not (frames or (isinstance(given, str) and _DURATION.fullmatch(given) and seconds(given))):
        raise ValueError('give a whole number of frames, or a duration such as "2.5s"')
    return given


Span = Annotated[StrictInt | str, BeforeValidator(_check_span)]


def seconds(duration: str) -> float:
    """The length of a duration such as "2.5s", "250ms" or "1min"."""
    (number, unit), *_ = _DURATION.findall(duration)
    return float(number) * _SECONDS[unit]


class Windows(Options):
    """How continuous recordings are cut."""

    length: Span = Field(description='Frames, or a duration such as "2.5s"')
    step: Span | None = Field(None, description="From one start to the next; half the length")
    gap: Span | None = Field(None, description="A longer pause between samples is never crossed")
    purity: float = Field(0.75, gt=0.5, le=1, description="The share that a label must cover")
    background: str = Field("", description="The class of time that has no label; none if empty")


class Join(Options):
    """A table with a row for each sequence, recording or subject, such as a phenotype file."""

    file: Location = Field(description="The table; with * in it, several tables")
    on: str | None = Field(None, description="Its column of keys; by default the first")
    to: str | None = Field(None, description="The store's column of keys; by default the ids")
    columns: Several[str] = Field((), description="The columns to take; by default all")
    missing: Several[float | str] = Field((), description="Codes for a missing value")


def join_tables(given: Any) -> list[Any]:
    """The value of `join` as a list of tables. A bare file is short for `{ file = ... }`."""
    return [{"file": one} if isinstance(one, str | Path) else one for one in listed(given)]


class Intervals(Options):
    """A table that labels spans of time in recordings. The other fields name its columns."""

    file: Location
    recording: str = "recording"
    start: str = "start"
    end: str = "end"
    label: str = "label"


class Bounds(Options):
    """A test of a column's values. Both limits are included."""

    min: float | None = None
    max: float | None = None
    without: Values | None = None


class Reading(Options):
    """What turns files into sequences. A model keeps this, to read new files the same way."""

    format: str | None = None
    options: dict[str, Any] = Field({}, description="The format's own; they may stand in [data]")
    files: Several[str] = Field((), description="The names to search folders for, with *")
    folders: Several[str] = Field((), description="Columns from the last folders of each path")
    pattern: str | None = Field(None, description='Columns from names: "{subject}_{label}_*"')
    label: str = "label"
    skeleton: SkeletonSpec = None
    channels: Several[StrictInt | str] = Field((), description="Names, with *, or numbers from 0")
    missing: Several[float | str] = Field((), description="Codes for a missing value")
    rate: PositiveFloat | None = Field(None, description="Samples a second")
    windows: Windows | None = None
    relabel: dict[str, Value] = Field({}, description='New labels for old; "" for none')

    @field_validator("pattern")
    @classmethod
    def _check_pattern(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and not name_expression(pattern).groupindex:
                raise ValueError('name a column in it, as in "{subject}_{label}_*"')
        except re.error as error:
            raise ValueError(f"not a valid pattern: {error}") from None
        return pattern


class Data(Reading):
    """A `store`, or a `source` with its `format`; and which rows and columns mean what."""

    store: Location | None = None
    source: Several[Location] = Field((), description="Files, folders or patterns with *")
    prefix: str = Field("", description="Put before every id")
    skip_bad: bool = Field(False, description="Leave out bad files, with a warning")

    join: Annotated[tuple[Join, ...], BeforeValidator(join_tables)] = ()
    intervals: Intervals | None = None
    exclude: Location | tuple[str | int, ...] = Field((), description="Ids, or a file of them")
    where: dict[str, Bounds | Values] = Field({}, description="Keep the rows with these values")

    group: str | bool | None = None
    site: str | None = None
    confounds: Several[str] = ()

    @model_validator(mode="before")
    @classmethod
    def _gather_options(cls, given: Any) -> Any:
        """Move the format's own keys into `options`."""
        if not isinstance(given, Mapping) or not isinstance(given.get("format"), str):
            return given
        known = {*cls.model_fields, *reader_class(given["format"]).model_fields}
        if strangers := given.keys() - known:
            raise ValueError(unknown("key", min(strangers), sorted(known)))
        fields = {key: value for key, value in given.items() if key in cls.model_fields}
        options = {key: value for key, value in given.items() if key not in fields}
        if isinstance(fields.setdefault("options", {}), Mapping):
            fields["options"] = {**fields["options"], **options}
        return fields

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.store is None) == (not self.source):
            raise ValueError("give either store, or source and format")
        if self.source:
            self.reader()
        elif idle := [
            key for key in ("format", "options", "files", "prefix") if getattr(self, key)
        ]:
            raise ValueError(f"{idle[0]} goes with source, not with store")
        return self

    @property
    def named_columns(self) -> tuple[str, ...]:
        """The columns that the job gives a meaning to."""
        names = (self.label, self.group, self.site, *self.confounds, *self.where)
        return tuple(dict.fromkeys(name for name in names if isinstance(name, str)))

    def reader(self) -> Reader:
        """The reader of `source`. A table is told which columns must never become channels."""
        if self.format is None:
            raise ValueError('source needs a format, such as format = "table"')
        options = dict(self.options)
        if self.format == "table":
            columns = [*listed(options.get("columns", [])), *self.named_columns]
            options["columns"] = list(dict.fromkeys(columns))
            options["missing"] = [code for code in self.missing if isinstance(code, str)]
        return make_reader(self.format, options)

    def anchored(self, folder: str | os.PathLike[str]) -> "Data":
        """The same settings, with relative paths taken from `folder`."""

        def with_file(table: Join | Intervals) -> Any:
            return table.model_copy(update={"file": anchor(table.file, folder)})

        update: dict[str, Any] = {
            "store": self.store and anchor(self.store, folder),
            "source": tuple(anchor(source, folder) for source in self.source),
            "join": tuple(map(with_file, self.join)),
            "intervals": self.intervals and with_file(self.intervals),
        }
        if isinstance(self.exclude, str):
            update["exclude"] = anchor(self.exclude, folder)
        if self.source:
            paths = {key: str(value) for key, value in self.reader() if isinstance(value, Path)}
            update["options"] = self.options | {key: anchor(paths[key], folder) for key in paths}
        return self.model_copy(update=update)


def name_expression(pattern: str) -> re.Pattern[str]:
    """A regular expression as it is, or a template with {column} and * for a path's whole end."""
    if "(?P<" in pattern:
        return re.compile(pattern)
    pieces = re.split(r"\{(\w+)\}", pattern)
    pieces[::2] = [re.escape(text).replace(r"\*", "[^/]*") for text in pieces[::2]]
    pieces[1::2] = [f"(?P<{name}>[^/]+?)" for name in pieces[1::2]]
    return re.compile(rf"(?:^|/){''.join(pieces)}(?:\.\w+)?$", re.IGNORECASE)
