"""Confounds, such as site or age, as columns of a design matrix."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from dasksice.errors import InputError, unknown
from dasksice.options import Options

MAX_TERMS = 500


class Term(Options):
    """A numeric column, or the indicator of one `value` of a column, in its training units."""

    column: str
    value: str | None
    mean: float
    scale: float


class Confounds(Options):
    """An encoding learned on training rows. A missing number counts as the training mean."""

    terms: tuple[Term, ...] = ()

    @classmethod
    def learn(cls, columns: Mapping[str, np.ndarray], site: str | None) -> Self:
        """Text columns, and `site` even if it is numbered, give one indicator for each value."""
        terms: list[Term] = []
        for name, column in columns.items():
            numeric = column.dtype.kind in "biuf" and name != site
            values = [None] if numeric else sorted(set(map(str, column)))
            if len(terms) + len(values) > MAX_TERMS:
                raise InputError(
                    f"data.confounds: the column {name!r} has {len(values):,} distinct values; "
                    f"the limit is {MAX_TERMS} in all"
                )
            for value in values:
                numbers = _numbers(column, name, value)
                known = numbers[np.isfinite(numbers)]
                if len(known) and known.min() < known.max():
                    terms.append(
                        Term(column=name, value=value, mean=known.mean(), scale=known.std())
                    )
        return cls(terms=tuple(terms))

    def design(self, table: Any) -> np.ndarray:
        """The standardised (rows, terms) matrix for a data frame."""
        design = np.zeros((len(table), len(self.terms)), np.float32)
        for position, term in enumerate(self.terms):
            if term.column not in table:
                raise InputError(
                    f"the model removes confounds, so it needs their columns: "
                    f"{unknown('column', term.column, table)}"
                )
            numbers = _numbers(table[term.column].to_numpy(), term.column, term.value)
            design[:, position] = np.nan_to_num(
                (numbers - term.mean) / term.scale, posinf=0, neginf=0
            )
        return design


def _numbers(column: np.ndarray, name: str, value: str | None) -> np.ndarray:
    if value is not None:
        return (column.astype(str) == value).astype(np.float64)
    if column.dtype.kind not in "biuf":
        raise InputError(f"the confound {name!r} held numbers in training, and now holds text")
    return column.astype(np.float64)
