"""The input formats. A format's module is imported only when it is asked for."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from dasksice.errors import InputError, unknown
from dasksice.readers.base import Reader

# Raise this when a reader or the cleaning policy changes what the same files give.
VERSION = 1

FORMATS = {
    "table": "dasksice.readers.table:Table",
}


def make_reader(format: str, options: Mapping[str, Any]) -> Reader:
    """The reader of `format`, set up with `options`, or an `InputError`."""
    return reader_class(format).parse({**options, "format": format})


def reader_class(format: str) -> type[Reader]:
    if format not in FORMATS:
        raise InputError(unknown("format", format, FORMATS))
    return resolve_name(FORMATS[format])
