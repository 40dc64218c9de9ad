"""The third-order super-symmetric tensor (TOSST), of a series or of an image."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from dasksice.descriptors.base import Description, Fitted, SeriesDescriptor
from dasksice.descriptors.outer_power import ImageTosst
from dasksice.descriptors.pooled import Components
from dasksice.descriptors.series_tosst import SeriesTosst
from dasksice.descriptors.tensors import Pivots, Power, Sigma
from dasksice.features.local import NeighbourFeatures
from dasksice.features.pyramid import Pyramid
from dasksice.features.schema import Schema


class Tosst(SeriesDescriptor):
    """Stands for `SeriesTosst` or `ImageTosst`, which explain the settings and hold defaults."""

    kind: Literal["tosst"] = "tosst"
    kernel: Literal["gaussian", "linear"] = "linear"
    order: Literal[2, 3] | None = None
    components: Components | None = None
    pivots: Pivots | None = None
    sigma: Sigma | None = None
    reach: PositiveFloat | None = None
    power: Power | None = None
    entry_power: Power | None = None

    time_pivots: Pivots | None = None
    time_sigma: Sigma | None = None
    time_weight: Annotated[float, Field(ge=0, lt=1)] | None = None

    local: NeighbourFeatures | None = None
    pyramid: Pyramid | None = None

    @lru_cache(maxsize=64)  # noqa: B019  Parsing would cost as much as a short clip.
    def for_data(self, schema: Schema) -> SeriesTosst | ImageTosst:
        """The descriptor that does the work for such data."""
        form = ImageTosst if schema.kind == "image" else SeriesTosst
        self._refuse_idle(Tosst.model_fields.keys() - form.model_fields.keys(), schema)
        return form.parse(self.model_dump(exclude_defaults=True))

    def shape(self, schema: Schema) -> tuple[int, int]:
        return self.for_data(schema).shape(schema)

    def learns(self, schema: Schema) -> bool:
        return True

    def fit(self, sample: Sequence[np.ndarray], schema: Schema) -> Fitted:
        return self.for_data(schema).fit(sample, schema)

    def transform(self, sequence: np.ndarray, schema: Schema, fitted: Fitted) -> Description:
        return self.for_data(schema).transform(sequence, schema, fitted)
