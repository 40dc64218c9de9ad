"""The base of every validated group of settings."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from dasksice.errors import InputError, unknown

Item = TypeVar("Item")


class Options(BaseModel):
    """Immutable settings that refuse unknown keys and name the nearest known one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return given

    @classmethod
    def parse(cls, given: Any, place: str = "") -> Self:
        """Validate `given`, raising one `InputError` that lists every fault under `place`."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            faults = dict.fromkeys(_describe(fault, place) for fault in error.errors())
            raise InputError("\n".join(faults)) from None


def listed(given: Any) -> Any:
    """Let one value stand for a list of one."""
    return given if isinstance(given, list | tuple) else [given]


Several = Annotated[tuple[Item, ...], BeforeValidator(listed)]


def _describe(fault: ErrorDetails, place: str) -> str:
    key = ".".join(str(part) for part in fault["loc"])
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "missing":
        message = "required, but not given"
    elif fault["type"] == "int_type":
        message = f"expected a whole number, not {fault['input']!r:.40}"
    return ": ".join(part for part in (place, key, message) if part)
