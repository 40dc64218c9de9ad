"""Time stamps, as seconds."""

import re

import numpy as np

from dasksice.errors import InputError
from dasksice.readers.names import name_key
from dasksice.readers.table.cells import NUMBER
from dasksice.readers.text import quoted

PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9, "min": 1 / 60}

_UNIT_WORDS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "us": "us|\N{GREEK SMALL LETTER MU}s|usecs?|micros|microseconds?",
    "ns": "ns|nanos|nanoseconds?",
    "min": "mins?|minutes?",
}
_UNIT = "|".join(f"(?P<{unit}>{words})" for unit, words in _UNIT_WORDS.items())
_NAMES_UNIT = re.compile(rf"(?:^|[_(\[/]|time|stamp)(?:{_UNIT})[)\]]?$")
_TIME_OF_DAY = re.compile(r"\d+:\d\d:\d\d([.,]\d+)?")

# A stamp counted from 1970 shows its unit by its size: these are the years 2001 to 2096.
_EPOCH_RANGE = (1e9, 4e9)


def in_seconds(numbers: np.ndarray, name: str, unit: str | None = None) -> np.ndarray:
    """Numeric stamps in `unit`, or in the one that their heading or their size shows."""
    if unit is None and (match := _NAMES_UNIT.search(name_key(name))):
        unit = match.lastgroup
    low, high = _EPOCH_RANGE
    fitting = (one for one in ("ms", "us", "ns") if low < numbers[0] / PER_SECOND[one] < high)
    return numbers / PER_SECOND[unit or next(fitting, "s")]


def seconds_of(
    texts: np.ndarray, name: str, place: object, unit: str | None = None, format: str | None = None
) -> np.ndarray:
    """Stamps written as numbers, times of day, ISO 8601 dates, or in a strptime `format`."""
    import pandas as pd

    cells = pd.Series(texts, dtype=object)
    first = next((text for text in texts if text), "0")
    if format is None:
        cells = cells.str.replace(",", ".")
    if format is None and NUMBER.fullmatch(first):
        times = in_seconds(pd.to_numeric(cells, errors="coerce").to_numpy(float), name, unit)
    elif format is None and _TIME_OF_DAY.fullmatch(first):
        times = pd.to_timedelta(cells, errors="coerce").dt.total_seconds().to_numpy()
    else:
        try:
            moments = pd.to_datetime(cells, format=format or "ISO8601", utc=True, errors="coerce")
        except ValueError as error:
            raise InputError(f"time_format: {error}") from None
        times = (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    if (bad := np.isnan(times) & (texts != "")).any():
        raise InputError(
            f"{place}: {quoted(texts[bad.argmax()])} (row {bad.argmax() + 1} of {name!r}) is not a "
            "time: expected a number, 13:45:10.5 or 2024-01-31 13:45:10.5, or else a `time_format` "
            'such as "%d/%m/%Y %H:%M:%S"'
        )
    return times
