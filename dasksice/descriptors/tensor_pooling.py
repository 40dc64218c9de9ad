"""Higher-order pooling, by HOSVD and ePN, of features that need no pivots, such as a CNN's maps."""

from typing import Literal

import numpy as np
from pydantic import Field

from dasksice.descriptors.outer_power import OuterPowerDescriptor
from dasksice.descriptors.pooled import Components
from dasksice.features.local import PatchFeatures
from dasksice.features.schema import Schema


class TensorPooling(OuterPowerDescriptor):
    """The mean outer power of the principal components of local features.

    constant: this is appended to the components, whose mean squared length is 1, so that the
        tensor holds all the lower orders too.
    """

    kind: Literal["tensor-pooling"] = "tensor-pooling"
    local: PatchFeatures = PatchFeatures()
    order: int = Field(2, ge=1, le=3)
    components: Components = 128
    constant: float = Field(1, ge=0, le=100)

    sized_by = "`components` or `order`"

    def dimension(self, schema: Schema) -> int:
        return self._scores(schema) + bool(self.constant)

    def _mapped(self, scores: np.ndarray) -> np.ndarray:
        vectors = scores / np.float32(np.sqrt(scores.shape[1]))
        return np.pad(vectors, ((0, 0), (0, int(self.constant > 0))), constant_values=self.constant)
