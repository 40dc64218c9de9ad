"""Tables that describe sequences: phenotype files, participant lists, labelled intervals."""

from itertools import islice
from pathlib import Path

from dasksice.errors import InputError, repeated
from dasksice.readers.names import name_key
from dasksice.readers.table import parquet
from dasksice.readers.table.cells import NO_VALUE, tidy
from dasksice.readers.table.layout import Line, find_delimiter, is_comment, lines_of, split
from dasksice.readers.table.rows import rows_of
from dasksice.readers.text import fault, read_text

_HEAD_LINES = 100


def read_labels(path: Path, heading: str | None = None) -> dict[str, list[str]]:
    """Each named column as text, with "" for no value. `heading` helps to find the header."""
    if parquet.is_parquet(path):
        return {
            name: parquet.texts(cells).tolist() for name, cells in parquet.columns(path).items()
        }
    text = read_text(path)
    lines = list(islice(lines_of(text), _HEAD_LINES))
    plain = [line.text for line in lines if not is_comment(line.text)]
    if len(lines) < 2 or not plain:
        raise InputError(f"{path}: expected a header, and rows below it")
    delimiter = find_delimiter(text, plain)
    top = _header(lines, delimiter, heading)
    names = [tidy(cell.lstrip("#")) for cell in split(top.text, delimiter)]
    if twice := repeated(filter(None, names)):
        raise fault(path, top.number, f"two columns are called {twice[0]!r}")
    below = Line(top.number + 1, top.offset + len(top.text) + 1, "")
    rows = [cells for _, cells in rows_of(path, text, below, delimiter, len(names), padded=True)]
    if not rows:
        raise fault(path, top.number, "no row follows the header")
    columns = zip(names, zip(*rows, strict=True), strict=True)
    return {
        name: ["" if cell in NO_VALUE else cell for cell in map(tidy, cells)]
        for name, cells in columns
        if name
    }


def _header(lines: list[Line], delimiter: str, heading: str | None) -> Line:
    """The first line with the heading, or else the first that is as full as the fullest."""
    rows = {line: split(line.text, delimiter) for line in lines}
    filled = {line: sum(map(bool, cells)) for line, cells in rows.items()}
    for line, cells in rows.items():
        if heading and filled[line] > 1 and name_key(heading) in map(name_key, cells):
            return line
    plain = [line for line in lines if not is_comment(line.text)]
    most = sorted(filled[line] for line in plain)[len(plain) // 2]
    return next(line for line in plain if filled[line] + (rows[line][0] == "") >= most)
