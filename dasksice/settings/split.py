"""The job's [split] table: which rows train and which are scored."""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StrictInt, field_validator, model_validator

from dasksice.options import Options, Several, listed

Value = str | bool | int | float


def _plain_values(given: Any) -> Any:
    """TOML's bare dates stand for their text."""
    values = listed(given)
    if not all(isinstance(value, Value | date) for value in values):
        raise ValueError("give text, numbers or true or false")
    return [value.isoformat() if isinstance(value, date) else value for value in values]


Values = Annotated[tuple[Value, ...], BeforeValidator(_plain_values), Field(min_length=1)]
Selection = Annotated[dict[str, Values], Field(min_length=1)]

PROTOCOLS = ("test", "train", "folds", "leave_out", "repeats", "forward")
# The protocols that each further key has a meaning for.
APPLIES_TO = {
    "stratify": ("folds", "repeats"),
    "test_share": ("repeats",),
    "steps": ("forward",),
    "gap": ("forward",),
}


class Split(Options):
    """One evaluation protocol, and the classes it is run on."""

    test: Selection | None = Field(None, description="Score the rows with these column values")
    train: Selection | None = Field(None, description="Train on the rows with these column values")
    folds: StrictInt | None = Field(None, ge=2, description="Stratified, grouped cross-validation")
    leave_out: str | Literal[True] | None = Field(
        None, description="Score each value of this column in turn; true for each group"
    )
    repeats: StrictInt | None = Field(None, ge=1, description="Random group splits")
    forward: str | None = Field(None, min_length=1, description="A column of times to follow")

    stratify: Several[str] = Field((), description="Columns to balance as well as the label")
    test_share: float = Field(0.5, gt=0, lt=1, description="The share of groups a repeat scores")
    steps: StrictInt = Field(4, ge=1, description="How many periods `forward` scores")
    gap: float = Field(0.0, ge=0, description="Time left unused before each scored period")
    classes: Selection | None = Field(None, description="The labels to keep, or named such lists")
    seed: StrictInt = Field(0, ge=0, description="Seeds `folds` and `repeats`")

    @field_validator("leave_out", mode="before")
    @classmethod
    def _check_leave_out(cls, given: Any) -> Any:
        if given is None or given is True or (isinstance(given, str) and given):
            return given
        raise ValueError("give the name of a column, or true for the group")

    @field_validator("classes", mode="before")
    @classmethod
    def _name_a_plain_list(cls, given: Any) -> Any:
        return given if given is None or isinstance(given, dict) else {"": given}

    @model_validator(mode="after")
    def _check_protocol(self) -> Self:
        chosen = [name for name in PROTOCOLS if getattr(self, name) is not None]
        if not chosen:
            raise ValueError(f"give one of {', '.join(PROTOCOLS)}")
        if len(chosen) > 1 and chosen != ["test", "train"]:
            raise ValueError(f"give one protocol, not {' and '.join(chosen)}")
        for key, protocols in APPLIES_TO.items():
            if getattr(self, key) != Split.model_fields[key].default and chosen[0] not in protocols:
                raise ValueError(f"{key} goes with {' or '.join(protocols)}, not with {chosen[0]}")
        return self
