"""The regularisation strengths of a hierarchy: a geometric grid, or an explicit list."""

from typing import Annotated

from pydantic import Field

MAX_LEVELS = 100

# Relative to moments of mean diagonal 1. Anything weaker is lost in their rounding.
Strength = Annotated[float, Field(ge=1e-10, le=1e6)]
Strengths = Annotated[tuple[Strength, ...], Field(min_length=1, max_length=MAX_LEVELS)]
Levels = Annotated[int, Field(ge=1, le=MAX_LEVELS)]
Span = tuple[Strength, Strength]


def geometric(span: Span, levels: int) -> tuple[float, ...]:
    """`levels` values from the larger end of `span` to the smaller; one alone lies midway."""
    low, high = sorted(span)
    steps = [level / (levels - 1) for level in range(levels)] if levels > 1 else [0.5]
    return tuple(high * (low / high) ** step for step in steps)


def refuse_two_grids(
    name: str, listed: Strengths | None, levels: int | None, span: Span | None
) -> None:
    """An explicit list leaves nothing for a range or another number of levels to say."""
    if listed and (span or levels not in (None, len(listed))):
        raise ValueError(f"give either the list `{name}`, or `levels` and a range, but not both")
