"""Table columns: their types, their names, and finding rows by name."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from dasksice.errors import InputError, unknown
from dasksice.pipeline.cohort import is_windowed
from dasksice.readers.names import name_key

# No leading zero and few enough digits for a float, so that ids such as 007 stay text.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+([eE][-+]?\d+)?|[eE][-+]\d+)?")
_POINT_ZERO = re.compile(r"(?<=\d)[.,]00?$")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_SUFFIX = re.compile(r"\.([A-Za-z]\w{0,7}|1[dD])$")


def as_text(value: Any) -> str:
    """A cell as a file would have it: "" if it is missing, and 7 without a decimal point."""
    if pd.isna(value):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def texts(column: pd.Series) -> np.ndarray:
    """Every cell of a column, `as_text`."""
    codes, distinct = pd.factorize(column)
    return np.array([*map(as_text, distinct.tolist()), ""], object)[codes]


def typed(column: pd.Series) -> pd.Series:
    """The column as numbers if nothing is lost by that, and otherwise as text."""
    inferred = column.infer_objects()
    if inferred.dtype.kind in "biuf":
        return inferred
    codes, distinct = pd.factorize(texts(column))
    # One missing value makes pandas write 1 as 1.0, in that file alone.
    numerals = [_POINT_ZERO.sub("", text) for text in distinct]
    filled = [text for text in numerals if text]
    commas = [text for text in filled if "," in text]
    unclear = commas and all(map(_THOUSANDS.fullmatch, commas))
    if filled and all(map(_NUMBER.fullmatch, filled)) and not unclear:
        numbers = np.array([float(text.replace(",", ".") or "nan") for text in numerals])
        if len(np.unique(numbers)) == len(set(numerals)):
            whole = all(text.lstrip("-").isdecimal() for text in numerals)
            return pd.Series(numbers.astype(int if whole else float)[codes], column.index)
    return pd.Series(distinct[codes], column.index, dtype=str)


def with_types(table: pd.DataFrame) -> pd.DataFrame:
    """The table, with the columns that were read as text turned into numbers where they are."""
    names = [name for name in table if name not in ("id", "recording")]
    return table.assign(**{name: typed(table[name]) for name in names})


def stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The rows of all the tables, with headings that differ only in case or padding as one."""
    spellings: dict[str, None] = {}
    renamed = []
    for table in tables:
        renamed.append(spelt_as(table, spellings))
        spellings |= dict.fromkeys(renamed[-1])
    return pd.concat(renamed, ignore_index=True)


def spelt_as(table: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """The table, with each heading that is one of `names` in another spelling put right."""
    absent = {name_key(name): name for name in names if name not in table}
    spellings = {own: absent.pop(name_key(own), own) for own in table if own not in names}
    return table.rename(columns=spellings)


def column_of(table: pd.DataFrame, name: str, place: str) -> pd.Series:
    """The column with that name, in any spelling."""
    table = spelt_as(table, [name])
    if name not in table:
        raise InputError(f"{place}: {unknown('column', name, table)}")
    return table[name]


def names_of(table: pd.DataFrame) -> list[str]:
    """What other tables call each row: a window goes by its recording."""
    return texts(table["recording" if is_windowed(table) else "id"]).tolist()


def find_keys(names: Sequence[str], keys: Sequence[str], within: bool) -> np.ndarray:
    """For each name, the position of its key among distinct `keys`, or -1.

    Keys match exactly or else, where that is unambiguous, without regard to case, leading zeros
    or a file's suffix. If `within`, a key that is no whole name may also be the start of a name,
    or of one of its folders, up to a separator; the longest such key wins.
    """
    whole = set(names)
    exact = {key: position for position, key in enumerate(keys) if key}
    spare = {key: position for key, position in exact.items() if key not in whole}
    loose = defaultdict(list)
    for key, position in spare.items():
        for form in {_loose(key), _loose(_SUFFIX.sub("", key))}:
            loose[form].append(position)
    loosely_whole = {_loose(name) for name in whole} if loose else set()

    def find(name: str) -> int:
        if name in exact or not spare:
            return exact.get(name, -1)
        for piece in _pieces(name) if within else [name]:
            if piece in spare:
                return spare[piece]
            form = _loose(piece)
            if len(loose.get(form, ())) == 1 and (piece == name or form not in loosely_whole):
                return loose[form][0]
        return -1

    found = {name: find(name) for name in whole}
    return np.array([found[name] for name in names], int)


def _loose(name: str) -> str:
    return re.sub(r"^0+(?=\d+$)", "", normalize("NFC", name).strip().casefold().replace("\\", "/"))


def _pieces(name: str) -> Iterator[str]:
    """Each run from the start of a folder or file name to a separator, the longest first."""
    starts = [0, *(match.end() for match in re.finditer("/", name))]
    stops = [*(match.start() for match in re.finditer(r"[\W_]", name)), len(name)]
    spans = [(start, stop) for start in starts for stop in stops if start < stop]
    return (name[start:stop] for start, stop in sorted(spans, key=lambda s: s[0] - s[1]))
