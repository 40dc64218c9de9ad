"""Which columns of a table are channels, and what the others are for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from dasksice.errors import InputError, repeated, some, unknown
from dasksice.readers.names import name_key

Column = int | str

_UNIT = r"(_?[(\[][^)\]]*[)\]]|[_/]?(s|secs?|seconds|[mun]s|millis|min|utc))?"
_INDEX = re.compile(
    r"|unnamed:_\d+|__index_level_\d+__|_?index_level_\d+_?|index|idx|no\.?|nr\.?|sub_brick"
    r"|(frame|row|sample|step|volume|time_?point|time_?step)(_?(index|idx|number|num|no\.?|#))?"
)
_TIME = re.compile(rf"(time_?(stamp)?|date_?time|seconds(_elapsed)?|elapsed(_time)?|t){_UNIT}")
_SEQUENCE = re.compile(r"id|(sequence|seq|series|clip|recording|case|instance)(_?id)?")
_DESCRIPTIVE = re.compile(
    r"date|(label|class|target|category|activity|action|gesture|condition|diagnosis|group|site"
    r"|subject|participant|patient|person|user|actor|session|trial|run|split|fold)(_?id)?|subj?_?id"
)


@dataclass(frozen=True)
class Roles:
    """Columns by position. Any that is none of these is a channel if it holds numbers."""

    ids: tuple[int, ...]
    time: int | None
    indexes: tuple[int, ...]
    ignored: tuple[int, ...]
    descriptive: tuple[int, ...]

    @property
    def taken(self) -> set[int]:
        time = () if self.time is None else (self.time,)
        return {*self.ids, *time, *self.indexes, *self.ignored, *self.descriptive}


# Typed, because 0 is a column and False is none, though they are equal.
@lru_cache(maxsize=256, typed=True)
def assign_roles(
    names: tuple[str, ...] | None,
    width: int,
    ids: tuple[Column, ...] | None,
    time: Column | bool | None,
    ignore: tuple[Column, ...],
    descriptive: tuple[str, ...],
    guess: bool,
) -> Roles:
    """The roles that options give, and then, if `guess`, those that common headings imply."""
    keys = [name_key(name) for name in names or ()]
    if twice := repeated(filter(None, names or ())):
        raise InputError(f"two columns are called {some(map(repr, twice))}")
    ignored = [_position(column, names, width, "ignore") for column in ignore]
    key_columns = [_position(column, names, width, "id") for column in ids or ()]
    clock = [] if time is None or time is False else [_position(time, names, width, "time")]
    wanted = {name_key(name) for name in descriptive}

    def free(pattern: re.Pattern[str]) -> list[int]:
        taken = {*ignored, *key_columns, *clock}
        return [at for at, key in enumerate(keys) if pattern.fullmatch(key) and at not in taken]

    described = {at for at, key in enumerate(keys) if key in wanted} - {*ignored, *clock}
    indexes = [at for at, key in enumerate(keys) if not key and at not in ignored + clock]
    if guess:
        if ids is None:
            key_columns = free(_SEQUENCE)[:1]
        if time is None:
            clock = free(_TIME)[:1]
        # A lone "t" that is not the time is as likely to be a temperature.
        indexes = free(_INDEX) + [at for at in free(_TIME) if keys[at] != "t"]
        described |= {*free(_DESCRIPTIVE), *free(_SEQUENCE)}
    return Roles(
        tuple(key_columns),
        clock[0] if clock else None,
        tuple(at for at in indexes if at not in described and at not in key_columns),
        tuple(ignored),
        tuple(sorted(described - {*key_columns, *clock})),
    )


def _position(column: Column, names: Sequence[str] | None, width: int, option: str) -> int:
    if isinstance(column, int):
        if not 0 <= column < width:
            raise InputError(f"{option}: no column {column}; they are numbered 0 to {width - 1}")
        return column
    if names is None:
        raise InputError(f"{option}: the table has no header, so give {column!r} by number, from 0")
    if column in names:
        return names.index(column)
    keys = [name_key(name) for name in names]
    if name_key(column) not in keys:
        raise InputError(f"{option}: {unknown('column', column, names)}")
    return keys.index(name_key(column))
