"""How a [[descriptor]] table finds its class. The package's `__init__` fills the registry."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, SerializationInfo

from dasksice.descriptors.base import Descriptor
from dasksice.errors import InputError, some, unknown

DESCRIPTORS: dict[str, type[Descriptor]] = {}


def register(*descriptors: type[Descriptor]) -> None:
    """Make each class known by the default of its `kind`."""
    DESCRIPTORS.update({each.model_fields["kind"].default: each for each in descriptors})


def _by_kind(table: Any) -> Descriptor:
    if isinstance(table, Descriptor):
        return table
    if isinstance(table, str):
        table = {"kind": table}
    if not isinstance(table, Mapping) or "kind" not in table:
        raise InputError(f"a descriptor is a table with a `kind`: {some(DESCRIPTORS, 20)}")
    kind = str(table["kind"])
    if kind not in DESCRIPTORS:
        raise InputError(unknown("descriptor kind", kind, DESCRIPTORS))
    return DESCRIPTORS[kind].model_validate(table)


def _whole(descriptor: Descriptor, info: SerializationInfo) -> dict[str, Any]:
    return descriptor.model_dump(mode=info.mode, exclude_none=info.exclude_none)


# Accepts a descriptor, its table, or just its kind.
AnyDescriptor = Annotated[Descriptor, PlainValidator(_by_kind), PlainSerializer(_whole)]
