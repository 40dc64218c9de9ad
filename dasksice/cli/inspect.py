"""`dasksice inspect`: what a store, a run, a sweep or a model holds."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from dasksice.cli.arguments import AsJson


def inspect(
    path: Annotated[str, typer.Argument(help="A store, a model, or the folder of a run or sweep.")],
    as_json: AsJson = False,
) -> None:
    """Describe a store, a run, a sweep or a model."""
    from dasksice.store.inspection import describe

    facts = describe(path)
    typer.echo(json.dumps(facts, indent=2) if as_json else "\n".join(_lines(facts, "")))


def _lines(facts: dict[str, Any], indent: str) -> Iterator[str]:
    for key, value in facts.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = dict(enumerate(value))
        if isinstance(value, dict) and value:
            yield f"{indent}{key}:"
            yield from _lines(value, indent + "  ")
        elif value not in (None, [], {}):
            yield f"{indent}{key}: {_text(value)}"


def _text(value: Any) -> str:
    from dasksice.errors import some

    if isinstance(value, list):
        return some(map(_text, value), 12)
    return f"{value:.4g}" if isinstance(value, float) else str(value)
