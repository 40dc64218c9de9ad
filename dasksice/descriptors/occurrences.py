"""The pooling operators: how often each atom, pair or triple of atoms occurs in an image."""

from functools import partial
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from dasksice.descriptors.pooled import PooledDescriptor
from dasksice.descriptors.tensors import Power
from dasksice.errors import InputError
from dasksice.features.pyramid import cell_weights
from dasksice.numerics.outer_powers import packed_length, packing_weights
from dasksice.numerics.pooling import Occurrences
from dasksice.numerics.power_normalisation import packed_hosvd_power

# These many float64 values take 400 MB for each sign.
_MAX_TALLIES = 50_000_000


class OccurrenceDescriptor(PooledDescriptor):
    """Pools the outer powers of codes, of `order` 1 to 3. Each entry's mean p becomes:

    "average": p. "gamma": p^`power`. "maxexp": 1 - (1 - p)^`saturation`.
    "axmin": min(1, `saturation` p). "max" takes the largest value in place of the mean.

    largest: "@n", a mean over only the n largest values of each entry.
    saturation: eta or beta. Left out, it is the number of values in the mean.
    eigenvalue_power: ePN of the means, before the operator; 1 leaves them as they are.

    Positive and negative values are pooled apart, and the second result is taken from the first.
    """

    order: int = Field(2, ge=1, le=3)
    pooling: Literal["average", "max", "gamma", "maxexp", "axmin"] = "gamma"
    largest: Annotated[int, Field(ge=1, le=100)] | None = None
    power: Power = 0.5
    saturation: Annotated[float, Field(ge=1)] | None = None
    eigenvalue_power: Power = 1

    @model_validator(mode="after")
    def _settings_fit_the_operator(self) -> Self:
        if self.pooling == "max" and self.largest:
            raise ValueError('"max" is "average" with `largest` = 1; give one or the other')
        if self.saturation and self.pooling not in ("maxexp", "axmin"):
            raise ValueError('`saturation` is for "maxexp" and "axmin" pooling')
        if self.eigenvalue_power < 1 and self.order == 1:
            raise ValueError("`eigenvalue_power` needs an `order` of 2 or 3")
        return self

    def _packed_length(self, dimension: int) -> int:
        length = packed_length(dimension, self.order)
        ranked = length * len(cell_weights(self.pyramid)) * (self.largest or 0)
        if ranked > _MAX_TALLIES:
            raise InputError(
                f"{self.kind} would rank {ranked:,} values an image, and the limit "
                f"is {_MAX_TALLIES:,}; lower `largest`, or {self.sized_by}"
            )
        return length

    def _occurrences(self, dimension: int, signed: bool) -> Occurrences:
        largest = 1 if self.pooling == "max" else self.largest
        return Occurrences(dimension, self.order, signed, largest, partial(self._finish, dimension))

    def _finish(self, dimension: int, means: np.ndarray, averaged: int) -> np.ndarray:
        weights = packing_weights(dimension, self.order)
        if self.eigenvalue_power < 1:
            tensor = np.subtract.reduce(means) * weights
            tensor = packed_hosvd_power(tensor, dimension, self.order, self.eigenvalue_power)
            means = np.maximum([tensor, -tensor], 0) / weights
        return np.subtract.reduce(self._operator(means, self.saturation or averaged)) * weights

    def _operator(self, means: np.ndarray, saturation: float) -> np.ndarray:
        match self.pooling:
            case "average" | "max":
                return means
            case "gamma":
                return means**self.power
            case "maxexp":
                return 1 - np.maximum(1 - means, 0) ** saturation
            case "axmin":
                return np.minimum(saturation * means, 1)
