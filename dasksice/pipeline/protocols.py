"""Evaluation protocols: from a [split] table to the rows that each fold trains on and scores."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd

from dasksice.errors import InputError, some, unknown
from dasksice.learning.folds import assign_folds, codes, hold_out
from dasksice.pipeline.cohort import Cohort, encode, require_values
from dasksice.settings.split import Selection, Split, Value

MOST_FOLDS = 10_000
MOST_POSITIONS = 100_000_000  # Folds times rows: 800 MB of indices.
NUMERAL = re.compile(r"[+-]?[0-9]+(\.[0-9]*)?")


@dataclass(frozen=True, eq=False)
class Fold:
    """Sorted store positions. `withheld` counts the rows kept from training to prevent a leak."""

    name: str
    train: np.ndarray
    test: np.ndarray
    withheld: int = 0


def outer_folds(split: Split | None, cohort: Cohort) -> list[Fold]:
    """The folds of `split`; without one, a single fold that trains on every labelled row."""
    if not len(cohort.classes):
        raise InputError("data.label: no row has a label")
    if split is None:
        folds = [Fold("all", np.flatnonzero(cohort.labels >= 0), np.zeros(0, np.int64))]
    else:
        folds = [
            fold
            for subset, rows in _subsets(split, cohort)
            for fold in _subset_folds(split, cohort, subset, rows)
        ]
    for fold in folds:
        _require_two_classes(fold, cohort)
    return folds


def check_folds(folds: Sequence[Fold], cohort: Cohort) -> list[str]:
    """What a user should know of these folds before training: one plain line for each finding."""
    ids = cohort.store.table["id"].to_numpy()
    contents = codes(cohort.store.checksums)
    pairs: set[str] = set()
    shared, unseen, lone = set(), set(), set()
    for fold in folds:
        twin = np.full(len(contents), -1)
        twin[contents[fold.train]] = fold.train
        copies = fold.test[twin[contents[fold.test]] >= 0]
        pairs.update(map(" = ".join, zip(ids[twin[contents[copies]]], ids[copies], strict=True)))
        if cohort.groups is not None:
            both = fold.test[np.isin(cohort.groups[fold.test], cohort.groups[fold.train])]
            shared.update(cohort.store.table[cohort.group_column].iloc[both].unique().tolist())
        trained, tested = _class_sizes(cohort, fold.train), _class_sizes(cohort, fold.test)
        unseen.update(cohort.classes[(trained == 0) & (tested > 0)].tolist())
        lone.update(cohort.classes[trained == 1].tolist())
    findings = {
        "Exact duplicates are on both sides of the split, which flatters the score": pairs,
        f"Rows of one {cohort.group_column} are on both sides of the split, so the score does not "
        "hold for new ones": shared,
        "Classes are tested where they were never trained on, so those rows count as wrong": unseen,
        "Classes have only one training example": lone,
        "Unlabelled rows are neither trained on nor scored": set(ids[cohort.labels < 0]),
        "Rows that share a group or their content with a test row are left out of training": {
            f"{fold.withheld:,} in {fold.name}" for fold in folds if fold.withheld
        },
    }
    return [f"{finding}: {some(sorted(cases))}" for finding, cases in findings.items() if cases]


def _subsets(split: Split, cohort: Cohort) -> Iterator[tuple[str, np.ndarray]]:
    if split.classes is None:
        yield "", np.arange(len(cohort.labels))
        return
    for name, labels in split.classes.items():
        wanted = match_values(labels, cohort.classes, f"split.classes.{name}".rstrip("."))
        yield name, np.flatnonzero(np.isin(cohort.labels, wanted))


def _subset_folds(split: Split, cohort: Cohort, subset: str, rows: np.ndarray) -> Iterator[Fold]:
    if split.test or split.train:
        yield Fold(subset or "test", *_named(split, cohort, rows))
        return
    rows = rows[cohort.labels[rows] >= 0]
    protocol = _forward if split.forward else _leave_out if split.leave_out else _random
    contents = codes(cohort.store.checksums)
    for name, may_train, is_test in protocol(split, cohort, rows):
        candidates, test = rows[may_train], rows[is_test]
        leaks = np.isin(contents[candidates], contents[test], kind="table")
        if cohort.groups is not None:
            leaks |= np.isin(cohort.groups[candidates], cohort.groups[test], kind="table")
        yield Fold(f"{subset} {name}".strip(), candidates[~leaks], test, int(leaks.sum()))


def _named(split: Split, cohort: Cohort, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The user's own split, as given: leaks across it are reported, not removed."""
    is_train = _select(split.train or {}, cohort, "split.train")
    is_test = _select(split.test, cohort, "split.test") if split.test else ~is_train
    if split.train and (both := is_train & is_test).any():
        ids = some(cohort.store.table["id"][both])
        raise InputError(f"split: train and test both select {ids}")
    if not is_test[rows].any():
        raise InputError("split: no row is left to test; without [split], a job trains on all")
    return rows[(is_train & ~is_test & (cohort.labels >= 0))[rows]], rows[is_test[rows]]


# A generated protocol yields each fold's name, and masks over `rows`: may train, is tested.
Masks = Iterator[tuple[str, np.ndarray, np.ndarray]]


def _random(split: Split, cohort: Cohort, rows: np.ndarray) -> Masks:
    strata = cohort.labels[rows]
    for name in split.stratify:
        column, values = encode(cohort.store, name, "split.stratify")
        strata = codes(strata * (len(values) + 1) + column[rows])
    groups = None if cohort.groups is None else cohort.groups[rows]
    if groups is not None and groups.min() == groups.max():
        raise InputError(
            f"split: all rows have one {cohort.group_column}, and a group is never split; "
            "set data.group to another column, or to false"
        )
    keys = cohort.store.checksums[rows]
    _limit(split.repeats or split.folds or 0, rows)
    if split.repeats:
        masks = hold_out(strata, groups, keys, split.test_share, split.repeats, split.seed)
        yield from ((f"repeat {n}", ~mask, mask) for n, mask in enumerate(masks, 1))
    elif split.folds:
        folds = assign_folds(strata, groups, keys, split.folds, split.seed)
        yield from ((f"fold {n + 1}", folds != n, folds == n) for n in range(folds.max() + 1))


def _leave_out(split: Split, cohort: Cohort, rows: np.ndarray) -> Masks:
    name = split.leave_out if isinstance(split.leave_out, str) else cohort.group_column
    if name is None:
        raise InputError("split.leave_out: the rows have no group; set data.group or name a column")
    column, values = _filled_column(cohort, name, rows, "split.leave_out")
    present = np.unique(column)
    if len(present) < 2:
        raise InputError(f"split.leave_out: all rows have the same {name!r}")
    _limit(len(present), rows)
    for code in present:
        yield f"{name} {values[code]}", column != code, column == code


def _forward(split: Split, cohort: Cohort, rows: np.ndarray) -> Masks:
    """Train on what came before each period. A group belongs to the period in which it starts."""
    _limit(split.steps, rows)
    name = str(split.forward)
    column, values = _filled_column(cohort, name, rows, "split.forward")
    times = starts = _as_times(values, name)[column]
    if cohort.groups is not None:
        starts = pd.Series(times).groupby(cohort.groups[rows]).transform("min").to_numpy()
    later = np.sort(starts)
    quantiles = later[np.arange(1, split.steps + 1) * len(later) // (split.steps + 1)]
    later = later[later > later[0]]
    if not len(later):
        alike = "row has the same" if cohort.groups is None else "group starts at the same"
        remedy = "" if cohort.groups is None else "; to follow the same groups, set group = false"
        raise InputError(f"split.forward: every {alike} {name!r}, so none comes later{remedy}")
    cuts = np.unique(np.maximum(quantiles, later[0]))
    periods = np.searchsorted(cuts, starts, side="right")
    for period, cut in enumerate(cuts, 1):
        yield f"step {period}", cut - times > split.gap, periods == period


def _limit(count: int, rows: np.ndarray) -> None:
    most = min(MOST_FOLDS, MOST_POSITIONS // len(rows))
    if count > most:
        raise InputError(f"split: {count:,} folds; the limit for {len(rows):,} rows is {most:,}")


def _as_times(values: np.ndarray, name: str) -> np.ndarray:
    """Numbers as they are, and dates in seconds."""
    numbers = pd.to_numeric(values, errors="coerce").astype(float)
    if np.isfinite(numbers).all():
        return numbers
    dates = pd.to_datetime(values.astype(str), format="ISO8601", utc=True, errors="coerce")
    if dates.hasnans:
        odd = values[dates.isna() & ~np.isfinite(numbers)]
        raise InputError(
            f"split.forward: the column {name!r} must hold only numbers or only dates such as "
            f"2024-03-31T14:00, but has {some(odd if len(odd) else values)}"
        )
    return (dates - dates.min()).total_seconds().to_numpy()


def _filled_column(
    cohort: Cohort, name: str, rows: np.ndarray, place: str
) -> tuple[np.ndarray, np.ndarray]:
    column, values = encode(cohort.store, name, place)
    require_values(cohort.store, rows[column[rows] < 0], name, place)
    return column[rows], values


def _select(selection: Selection, cohort: Cohort, place: str) -> np.ndarray:
    """A mask of the rows that have one of the wanted values in every column named."""
    mask = np.ones(len(cohort.labels), bool)
    for name, wanted in selection.items():
        column, values = encode(cohort.store, name, place)
        mask &= np.isin(column, match_values(wanted, values, f"{place}.{name}"))
    if not mask.any():
        raise InputError(f"{place}: no row matches in all of {some(selection)}")
    return mask


def match_values(wanted: Iterable[Value], values: np.ndarray, place: str) -> list[int]:
    """Where each wanted value is in `values`: the same text, or else the same number."""
    known = values.tolist()
    exact = {value: code for code, value in enumerate(known) if isinstance(value, str)}
    alike = defaultdict(list)
    if not exact.keys() >= set(wanted):
        for code, value in enumerate(known):
            alike[_meaning(value)].append(code)
    found = []
    for value in wanted:
        matches = [exact[value]] if value in exact else alike[_meaning(value)]
        if not matches:
            hint = f"unknown value {value!r}; the rows have {some(known, 20)}"
            text = isinstance(value, str)
            raise InputError(f"{place}: {unknown('value', value, known) if text else hint}")
        if len(matches) > 1:
            choices = " or ".join(repr(known[code]) for code in matches)
            raise InputError(f"{place}: {value!r} could mean {choices}; write it as the rows do")
        found += matches
    return found


def _meaning(value: Value) -> Decimal | str:
    text = str(value).strip()
    if text.lower() in ("true", "false"):
        return text.lower()
    return Decimal(text) if NUMERAL.fullmatch(text) else text


def _class_sizes(cohort: Cohort, rows: np.ndarray) -> np.ndarray:
    return np.bincount(cohort.labels[rows] + 1, minlength=len(cohort.classes) + 1)[1:]


def _require_two_classes(fold: Fold, cohort: Cohort) -> None:
    trained = cohort.classes[_class_sizes(cohort, fold.train) > 0].tolist()
    if len(trained) >= 2:
        return
    rows = f"the training rows of {fold.name!r}" if len(fold.test) else "the rows"
    found = f"only {trained[0]!r}" if trained else "none"
    cause = (
        f"; {fold.withheld:,} rows are left out because they share a group or their content with "
        "a test row (to let groups cross the split, set data.group = false)"
    )
    raise InputError(
        f"training needs two classes, and {rows} have {found}{cause if fold.withheld else ''}"
    )
