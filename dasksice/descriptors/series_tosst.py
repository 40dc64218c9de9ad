"""The third-order super-symmetric tensor (TOSST) of any multivariate series."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from dasksice.descriptors.base import Fitted
from dasksice.descriptors.tensors import Power, TensorDescriptor
from dasksice.features.schema import Schema
from dasksice.features.units import learn_units
from dasksice.numerics.outer_powers import mean_outer_power, packed_length
from dasksice.numerics.power_normalisation import packed_entry_power, packed_hosvd_power
from dasksice.numerics.projections import principal_projection


class SeriesTosst(TensorDescriptor):
    """The mean outer power of [phi(channel 1), ..., phi(channel d), phi(t)], with HOSVD ePN.

    Channels are standardised on the training rows.

    components: more channels than this are replaced by this many principal components.
    reach: how many standard deviations count as 1.
    time_weight: the share of a frame vector's squared length that goes to time.
    entry_power: the power of the reassembled entries (gamma*).
    """

    kind: Literal["tosst"] = "tosst"
    power: Power = 0.5
    entry_power: Power = 1
    order: int = Field(3, ge=2, le=3)
    components: int = Field(12, ge=1)
    reach: float = Field(2, gt=0)
    time_weight: float = Field(0.25, ge=0, lt=1)

    def learns(self, schema: Schema) -> bool:
        return True

    def fit(self, sample: Sequence[np.ndarray], schema: Schema) -> Fitted:
        """Learn the map to standard scores. Every sequence counts the same, however long."""
        clips = [self.prepare.apply(sequence, schema) for sequence in sample]
        units = learn_units(clips)
        offset, gains = units["offset"], units["gain"]
        rows = np.concatenate([(clip - offset) / np.sqrt(len(clip) * len(clips)) for clip in clips])
        return {"offset": offset, "projection": principal_projection(rows, gains, self.components)}

    def _ways_to_shrink(self) -> str:
        return "`components` or `order`"

    def _dimension(self, prepared: Schema) -> int:
        return min(len(prepared.channels), self.components) * self.pivots + self.time_pivots

    def _length(self, prepared: Schema) -> int:
        return packed_length(self._dimension(prepared), self.order)

    def _tensors(self, frames: np.ndarray, prepared: Schema, fitted: Fitted) -> np.ndarray:
        scores = (fitted["projection"].T / self.reach) @ (frames - fitted["offset"]).T
        tensor = mean_outer_power(self._responses_in_time(scores, self.time_weight), self.order)
        layout = self._dimension(prepared), self.order
        tensor = packed_hosvd_power(tensor, *layout, self.power)
        return packed_entry_power(tensor, *layout, self.entry_power)
