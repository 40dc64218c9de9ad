"""The points of a [sweep] table."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from dasksice.errors import InputError, unknown
from dasksice.settings.job import Job, JobFile
from dasksice.settings.overrides import with_value
from dasksice.store.redaction import redact

MOST_POINTS = 100_000
_SHARED_BY_ALL = ("cluster", "cache", "sweep", "evaluation")

# An axis gives a name to each of its choices, and a choice sets one or more keys.
Axis = dict[str, Mapping[str, Any]]


class Point(NamedTuple):
    """The name of its choice on each axis, and the job that results."""

    choices: dict[str, str]
    file: JobFile


def points(file: JobFile) -> list[Point]:
    """Every combination, the last axis changing fastest."""
    table = file.tables.get("sweep")
    if not isinstance(table, Mapping) or not table:
        raise InputError(
            f'{file.name} has no [sweep] table, such as "model.weights" = ["beta", "m"]'
        )
    axes = dict(_axes(table, ""))
    if (count := math.prod(map(len, axes.values()))) > MOST_POINTS:
        raise InputError(f"sweep: {count:,} points; the limit is {MOST_POINTS:,}")
    base = {key: value for key, value in file.tables.items() if key != "sweep"}
    grid = []
    for names in product(*axes.values()):
        changes = [
            item
            for axis, name in zip(axes.values(), names, strict=True)
            for item in axis[name].items()
        ]
        tables = base
        # Whole tables first, so that they do not undo a key set within them.
        for key, value in sorted(changes, key=lambda change: change[0].count(".")):
            tables = with_value(tables, key, value)
        grid.append(Point(dict(zip(axes, names, strict=True)), replace(file, tables=tables)))
    return grid


def first_valid(files: Iterable[JobFile]) -> Job:
    """Any point's job, for the settings that all share; or the first fault, if none is valid."""
    faults = []
    for file in files:
        try:
            return file.job()
        except InputError as fault:
            faults.append(fault)
    raise faults[0]


def _axes(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Axis]]:
    for name, values in table.items():
        key = prefix + name
        is_table = isinstance(values, Mapping)
        if is_table and key.partition(".")[0] in Job.model_fields:
            yield from _axes(values, f"{key}.")
            continue
        if is_table and values and all(isinstance(case, Mapping) for case in values.values()):
            axis = dict(values)
        elif isinstance(values, list) and values:
            axis = {_caption(value): {key: value} for value in values}
        else:
            _check_key(key)
            raise InputError(f"sweep.{key}: give a list of values to try")
        for changed in {changed for choice in axis.values() for changed in choice}:
            _check_key(changed)
        yield key, axis


def _check_key(key: str) -> None:
    root = key.partition(".")[0]
    if root not in Job.model_fields:
        raise InputError(f"sweep: {unknown('table', root, Job.model_fields)}")
    if root in _SHARED_BY_ALL:
        raise InputError(f"sweep: [{root}] is shared by all points, so {key} cannot be swept")


def _caption(value: Any) -> str:
    value = redact(value)
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
