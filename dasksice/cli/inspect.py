"""`dasksice inspect`: what a store, a run, a sweep, a model or an export holds."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from dasksice.cli.arguments import AsJson
from dasksice.cli.text import table


def inspect(
    path: Annotated[
        str,
        typer.Argument(
            metavar="PATH", help="A store, a model, an export, or the folder of a run or sweep."
        ),
    ],
    as_json: AsJson = False,
) -> None:
    """Describe a store, a run, a sweep, a model or an export."""
    from dasksice.store.inspection import describe

    facts = describe(path)
    typer.echo(json.dumps(facts, indent=2) if as_json else "\n".join(_lines(facts, "")))


def _lines(facts: dict[str, Any], indent: str) -> Iterator[str]:
    for key, value in facts.items():
        if _are_records(value):
            yield f"{indent}{key}:"
            yield from _record_lines(value, indent + "  ")
        elif isinstance(value, dict) and value:
            yield f"{indent}{key}:"
            yield from _lines(value, indent + "  ")
        elif value not in (None, "", [], {}):
            yield f"{indent}{key}: {_text(value)}"


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _record_lines(records: list[dict[str, Any]], indent: str) -> Iterator[str]:
    """A table, which leaves nested detail to --json, unless the records hold tables themselves."""
    if any(map(_are_records, records[0].values())):
        for record in records:
            yield from _lines(record, indent)
        return
    if "levels" in records[0]:
        records = [
            {"descriptor": record["title"], "level": level, "weight": weight}
            for record in records
            for level, weight in zip(record["levels"], record["weights"], strict=True)
        ]
    rows = [
        {key: _text(value) for key, value in record.items() if not isinstance(value, dict | None)}
        for record in records
    ]
    yield from (indent + line for line in table(rows))


def _text(value: Any) -> str:
    from dasksice.errors import some

    if isinstance(value, list | tuple):
        return some(map(_text, value), 12)
    return f"{value:.4g}" if isinstance(value, float) else str(value)
