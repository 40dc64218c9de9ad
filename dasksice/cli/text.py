"""Tables, as the commands print them."""

from collections.abc import Iterator, Mapping, Sequence


def table(rows: Sequence[Mapping[str, str]]) -> Iterator[str]:
    """Aligned lines, headed by the rows' keys. The first column names a row, and is flush left."""
    headings = {key: key for row in rows for key in row}
    if not headings:
        return
    lines = [[row.get(key, "") for key in headings] for row in (headings, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    for name, *cells in lines:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])
