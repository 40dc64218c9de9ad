"""A store as a job sees it: a class and a group for every row."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dasksice.errors import InputError, some, unknown
from dasksice.pipeline.progress import Progress
from dasksice.store.sequences import SequenceStore

NAMES_PEOPLE = re.compile(
    r"(subject|participant|actor|performer|person|patient)([ _.-]?id)?|subj?[ _.-]?id", re.I
)
WINDOW_COLUMNS = ("recording", "start", "end")


@dataclass(frozen=True, eq=False)
class Cohort:
    """`labels` index `classes`, with -1 for an unlabelled row; `groups` are codes from 0."""

    store: SequenceStore
    classes: np.ndarray
    labels: np.ndarray
    groups: np.ndarray | None
    group_column: str | None

    @classmethod
    def of(
        cls, store: SequenceStore, label: str, group: str | bool | None, progress: Progress
    ) -> "Cohort":
        """`group` is a column, False for none, or None for a column that plainly names people."""
        labels, classes = encode(store, label, "data.label")
        if group is None:
            group = _people_column(store, label) or _uncut_column(store)
            if group:
                progress.say(
                    f"Grouping rows by the column {group!r}; set data.group to another, or to false"
                )
        if not group:
            return cls(store, classes, labels, None, None)
        if group is True:
            raise InputError("data.group: give the name of a column, or false")
        if group == label:
            raise InputError(
                f"data.group: {group!r} is also the label, so no class could be both trained on "
                "and tested; name another column, or false"
            )
        groups, names = encode(store, group, "data.group")
        require_values(store, np.flatnonzero((groups < 0) & (labels >= 0)), group, "data.group")
        # An unlabelled row never trains or counts, so it needs no group.
        groups = np.where(groups < 0, len(names), groups)
        return cls(store, classes, labels, groups, group)


def is_windowed(table: pd.DataFrame) -> bool:
    """Whether the rows are windows, which overlap, and so must stay with their recording."""
    return all(name in table for name in WINDOW_COLUMNS)


def encode(store: SequenceStore, name: str, place: str) -> tuple[np.ndarray, np.ndarray]:
    """A column as a code for each row, -1 where it is missing, and its sorted distinct values."""
    if name not in store.table:
        raise InputError(f"{place}: {unknown('column', name, store.table)}")
    column = store.table[name]
    codes, distinct = pd.factorize(column.mask(column == ""), sort=True)
    values = np.array(distinct.tolist())
    # A missing value turns a column of integers into floats; turn them back.
    if values.dtype.kind == "f" and (codes < 0).any() and all(map(float.is_integer, values)):
        values = values.astype(np.int64)
    return codes, values


def require_values(store: SequenceStore, missing: np.ndarray, name: str, place: str) -> None:
    """Refuse the rows at the positions `missing`, if any, for having no value in a column."""
    if len(missing):
        ids = some(store.table["id"].iloc[missing])
        raise InputError(f"{place}: the column {name!r} has no value for {ids}")


def _uncut_column(store: SequenceStore) -> str | None:
    """What windows or tiles were cut from. Pieces of one whole are too alike to be split."""
    if is_windowed(store.table):
        return "recording"
    return "image" if {"image", "tile_row", "tile_column"} <= set(store.table) else None


def _people_column(store: SequenceStore, label: str) -> str | None:
    names = [name for name in store.table if NAMES_PEOPLE.fullmatch(name.strip())]
    if label in names:  # The task is to recognise people.
        return None
    names = [name for name in names if len(encode(store, name, "data.group")[1]) > 1]
    if len({pd.factorize(store.table[name])[0].tobytes() for name in names}) > 1:
        raise InputError(
            f"the columns {some(names)} all seem to name people, but group the rows differently; "
            "set data.group to one of them, or to false"
        )
    return names[0] if names else None
