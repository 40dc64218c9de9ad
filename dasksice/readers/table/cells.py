"""What the text of a cell can mean."""

import re
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

from dasksice.errors import InputError

# Words for "no value" in any column. In a column of numbers, `NO_NUMBER` are too.
NO_VALUE = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"})
NO_NUMBER = NO_VALUE | {"na", "None", "none", "?", "-", "--", ".", "\N{EN DASH}", "\N{EM DASH}"}

NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan)", re.I)
# Also a number with a unit, a currency or grouped digits: wrong, but surely meant as a number.
LIKE_A_NUMBER = re.compile(r"[-+(<>~'=\N{MINUS SIGN}\s]*[$€£]?\s*[.,]?\d")

_MARKED = re.compile(r"(?<![\d.,])(\d*)([.,])(\d+(?:[eE][-+]?\d)?)(?![\d.,])")


def tidy(cell: str) -> str:
    """A cell without padding, seen or unseen, and with one spelling of accents and spaces."""
    return normalize("NFC", cell).replace("\xa0", " ").strip().strip("\u200b\ufeff")


def decimal_mark(path: Path, text: str, suspects: Iterable[str]) -> str:
    """The decimal mark of numbers that no comma separates. `suspects` may group thousands."""
    unclear = None
    for match in _MARKED.finditer(text):
        whole, mark, fraction = match.groups()
        if mark not in suspects or len(fraction) != 3 or not _could_lead(whole, fraction):
            return mark
        unclear = unclear or match
    if unclear:
        raise InputError(
            f"{path}: in {unclear[0]!r} the {unclear[2]!r} could mark decimals or thousands; "
            f'set decimal = "{unclear[2]}", or save the file without thousands separators'
        )
    return "."


def _could_lead(whole: str, fraction: str) -> bool:
    return 0 < len(whole) <= 3 and whole[0] != "0" and fraction.isdecimal()
