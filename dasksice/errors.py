"""The errors that users are meant to read, and the wording they share."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Bad data or settings. The message names the cause and the place; commands exit with 2."""


class RunError(RuntimeError):
    """The machine or cluster failed a sound job. The message says how; commands exit with 1."""


def unknown(what: str, name: object, choices: Iterable[object]) -> str:
    """Say that `name` is no known `what`, and give its nearest match or else the choices."""
    known = [str(choice) for choice in choices]
    nearest = get_close_matches(str(name), known, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {some(known, 20)}"
    return f"unknown {what} {name!r}; {hint}"


def some(values: Iterable[object], limit: int = 5) -> str:
    """List the first few values and count the rest."""
    shown = [str(value) for value in values]
    rest = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest


def counted(count: int, noun: str, plural: str = "") -> str:
    """The count and its noun, which takes an s unless it has another `plural`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def repeated(names: Iterable[str]) -> list[str]:
    """The names that come more than once."""
    return [name for name, count in Counter(names).items() if count > 1]


def require(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say which extra installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"{error}; install it with `pip install 'dasksice[{extra}]'`") from None
