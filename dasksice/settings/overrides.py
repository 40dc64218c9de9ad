"""`key=value` assignments laid over a table of settings."""

import tomllib
from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from dasksice.errors import InputError
from dasksice.settings.data import join_tables


def apply_overrides(table: dict[str, Any], assignments: Iterable[str]) -> dict[str, Any]:
    """A copy of `table` with each `dotted.key=value` set. A value is TOML, or else plain text."""
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {assignment!r} is not of the form key=value")
        table = with_value(table, key.strip(), _parse(text))
    return table


def with_value(table: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    """A copy of `table` with the dotted `key` set.

    In a list of tables a number picks one (`descriptor.0.levels`); without it, all are set.
    """
    table = deepcopy(table)
    _assign(table, key.split("."), value, key)
    return table


def _assign(node: Any, path: list[str], value: Any, key: str) -> None:
    step, rest = path[0], path[1:]
    if isinstance(node, list) and not step.isdecimal():
        for element in node:
            _assign(element, path, value, key)
        return
    if isinstance(node, list) and int(step) >= len(node):
        raise InputError(f"cannot set {key}: the list has {len(node)} entries, counted from 0")
    if not isinstance(node, dict | list):
        raise InputError(f"cannot set {key}: {node!r} is a value, not a table")
    index: Any = int(step) if isinstance(node, list) else step
    if not rest:
        node[index] = deepcopy(value)
    elif isinstance(node, dict):
        if step == "join" and isinstance(node.get(step), str | list):
            node[step] = join_tables(node[step])
        _assign(node.setdefault(step, {}), rest, value, key)
    else:
        _assign(node[index], rest, value, key)


def _parse(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()
