"""The templates, and how they write numbers. Whatever they are given is escaped."""

import json
from functools import cache
from typing import TYPE_CHECKING, Any

from dasksice.errors import counted
from dasksice.report.axes import Axis, histogram
from dasksice.version import __version__

if TYPE_CHECKING:
    from jinja2 import Environment

ABSENT = "\N{EN DASH}"


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def percent(share: float | None, places: int = 1) -> str:
    return ABSENT if share is None else f"{share:.{places}%}"


def signed(value: float, places: int = 1) -> str:
    return f"{value:+z.{places}f}".replace("-", "\N{MINUS SIGN}")


def number(value: float, digits: int = 6) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.{digits}g}"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.{2 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def assignments(settings: dict[str, Any]) -> list[str]:
    """`key = value` for each setting, with dotted keys for those of inner tables."""
    lines = []
    for key, value in settings.items():
        if isinstance(value, dict):
            lines += [f"{key}.{line}" for line in assignments(value)]
        elif value is not None:
            lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}")
    return lines


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("dasksice.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    formats = (percent, signed, number, counted, duration, p_value, assignments)
    environment.filters |= {function.__name__: function for function in formats}
    environment.globals |= {"spanning": Axis.spanning, "histogram": histogram}
    environment.globals["version"] = __version__
    return environment
