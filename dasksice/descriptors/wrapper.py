"""What descriptors that apply another one to several views of a sequence share."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from dasksice.descriptors.base import Descriptor, Fitted
from dasksice.descriptors.covariance import Covariance
from dasksice.descriptors.registry import AnyDescriptor
from dasksice.features.schema import Schema


class Wrapper(Descriptor):
    """It takes its levels, what it learns and, unless set, its kernel from the one it is `of`."""

    of: AnyDescriptor = Covariance()

    @model_validator(mode="wrap")
    @classmethod
    def _inherit_the_kernel(cls, given: Any, validate: Any) -> Self:
        made = validate(given)
        if isinstance(given, Mapping) and "kernel" not in given:
            # The instance is frozen to everyone else, and nobody else has seen it yet.
            made.__dict__["kernel"] = made.of.kernel
        return made

    @property
    def title(self) -> str:
        return f"{self.kind} {self.of.title}"

    def level_names(self) -> list[str]:
        return self.of.level_names()

    def learns(self, schema: Schema) -> bool:
        return self.of.learns(schema)

    def fit(self, sample: Sequence[np.ndarray], schema: Schema) -> Fitted:
        return self.of.fit(sample, schema)
