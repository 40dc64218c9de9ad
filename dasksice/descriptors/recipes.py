"""What a job uses when it names no descriptor."""

from typing import NamedTuple

from dasksice.descriptors.base import Descriptor
from dasksice.descriptors.sice import Sice
from dasksice.features.schema import Schema


class Recipe(NamedTuple):
    """Descriptors to fuse, and whether each training row also trains in mirror image."""

    name: str
    descriptors: tuple[Descriptor, ...]
    mirror: bool = False


def default_recipes(schema: Schema, rows: int) -> tuple[Recipe, ...]:
    """The candidates that cross-validation on the training rows chooses among; ties go first."""
    return (Recipe("sice", (Sice(),)),)
