"""Columns from other tables, such as a phenotype file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from dasksice.errors import InputError, some
from dasksice.pipeline.cohort import WINDOW_COLUMNS, is_windowed
from dasksice.pipeline.ingest.columns import (
    as_text,
    column_of,
    find_keys,
    names_of,
    spelt_as,
    stacked,
    texts,
    typed,
)
from dasksice.pipeline.ingest.sources import expand, local_copies
from dasksice.pipeline.progress import Progress
from dasksice.settings.data import Join


def joined(table: pd.DataFrame, joins: Sequence[Join], progress: Progress) -> pd.DataFrame:
    """The table with the columns of each join in turn."""
    added: dict[str, pd.Series] = {}
    for join in joins:
        for name, column in _columns(table, join, progress).items():
            added[name] = _over(column, added[name]) if name in added else column
        table = table.assign(**added)
    return table


def read_tables(location: str, heading: str | None) -> pd.DataFrame:
    """The rows, as text, of every table that `location` stands for."""
    from dasksice.readers.table.labels import read_labels

    with local_copies([location]) as (pattern,):
        tables = [read_labels(Path(path), heading) for path in expand(pattern)]
    return stacked([pd.DataFrame(table, dtype=object) for table in tables])


def _columns(table: pd.DataFrame, join: Join, progress: Progress) -> dict[str, pd.Series]:
    """The columns that a joined table has for these rows."""
    other = read_tables(join.file, join.on)
    key = column_of(other, join.on, join.file) if join.on else other.iloc[:, 0]
    names = (
        texts(column_of(table, join.to, "data.join.to")).tolist() if join.to else names_of(table)
    )

    def find(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        codes, keys = pd.factorize(texts(column))
        return codes, find_keys(names, keys.tolist(), within=not join.to)

    codes, found = find(key)
    if (found < 0).all():
        matches = {name: find(cells)[1] for name, cells in other.items()}
        fitting = [name for name, at in matches.items() if (at >= 0).mean() > 0.5]
        fitting.sort(key=lambda name: -len(set(matches[name])))
        if join.on or len(fitting) != 1:
            hint = f"did you mean on = {fitting[0]!r}?" if fitting else "set `on` and `to`"
            raise InputError(
                f"{join.file}: no {key.name} ({some(filter(None, key), 3)}) matches a sequence "
                f"({some(dict.fromkeys(names), 3)}); {hint}"
            )
        key = other[fitting[0]]
        codes, found = find(key)
        progress.say(f"Joining {join.file} on its column {key.name!r}")
    if join.columns:
        other = pd.DataFrame({name: column_of(other, name, join.file) for name in join.columns})
    other = other.set_axis(codes)
    other = other[other.index.isin(found)]
    other = other[~other.assign(**{"\0key": other.index}).duplicated().to_numpy()]
    if other.index.has_duplicates:
        twice = key[codes == other.index[other.index.duplicated()][0]].iloc[0]
        raise InputError(f"{join.file}: {key.name} {twice!r} has several rows, and they differ")
    if (found < 0).any():
        lacking = dict.fromkeys(np.array(names, object)[found < 0])
        progress.warn(f"{join.file} has no row for {some(lacking)}")
    other = spelt_as(other, list(table)).reindex(found).set_axis(table.index)
    own_columns = WINDOW_COLUMNS if is_windowed(table) else ()
    other = other.drop(columns=["id", join.to or "id", *own_columns], errors="ignore")
    return {name: _without_codes(other[name], join.missing) for name in other}


def _over(later: pd.Series, earlier: pd.Series) -> pd.Series:
    """A later table leaves an earlier one's value wherever it has none itself."""
    cells = texts(later)
    return typed(pd.Series(np.where(cells == "", texts(earlier), cells), later.index))


def _without_codes(column: pd.Series, codes: Sequence[float | str]) -> pd.Series:
    if codes:
        coded = column.isin([as_text(code) for code in codes])
        column = column.mask(coded | pd.to_numeric(column, errors="coerce").isin(codes))
    return typed(column)
