"""What public sets say in their file names, and how headings are compared."""

import re
from functools import lru_cache
from pathlib import Path

Columns = dict[str, str | int | float]

MSR_NAME = r"a(?P<label>\d+)_s(?P<subject>\d+)_e(?P<trial>\d+)"


def name_columns(pattern: str, path: Path) -> Columns:
    """The named groups of `pattern` in the file's stem, or none if the file has been renamed."""
    match = re.search(pattern, path.stem, re.IGNORECASE)
    groups = match.groupdict() if match else {}
    return {key: int(text) if text.isdecimal() else text for key, text in groups.items()}


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What is left of a heading without its case, padding and choice of separator."""
    return re.sub(r"(?<=\w)-(?=\w)|[\s_]+", "_", name.strip().casefold())
