"""The confusion matrix as a picture, and its largest mistakes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dasksice.report.heatmap import HeatMap, Mark, signed_root

MOST_MISTAKES = 10
_MOST_TOOLTIPS = 3000


class Mistake(NamedTuple):
    """These `cases` among the `rows` of one class were taken for another."""

    truth: str
    predicted: str
    cases: int
    rows: int


class Confusion(NamedTuple):
    picture: HeatMap
    worst: list[Mistake]


def confusion_view(matrix: Sequence[Sequence[int]], classes: Sequence[Any]) -> Confusion:
    """Each cell is shaded by its share of the true class: blue if right, orange if wrong."""
    counts, names = np.array(matrix), [str(name) for name in classes]
    sizes = counts.sum(axis=1)
    shares = counts / np.maximum(sizes, 1)[:, None]
    shades = np.where(np.eye(len(names), dtype=bool), shares, -signed_root(shares, 1))
    cells = np.argwhere(counts)
    cells = cells[np.lexsort((-shares[*cells.T], -counts[*cells.T]))][:_MOST_TOOLTIPS].tolist()
    marks = [
        Mark(
            row,
            column,
            str(counts[row, column]),
            f"{names[row]} as {names[column]}: {counts[row, column]:,} of {sizes[row]:,}",
            abs(shades[row, column]) > 0.62,
        )
        for row, column in cells
    ]
    worst = [
        Mistake(names[row], names[column], counts[row, column], sizes[row])
        for row, column in cells
        if row != column
    ]
    room = int(np.clip(24 * len(names), 400, 1020))
    return Confusion(HeatMap(shades, names, room, marks), worst[:MOST_MISTAKES])
