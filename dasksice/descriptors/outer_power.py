"""The mean outer power of an image's local features, with eigenvalue power normalisation."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from dasksice.descriptors.base import Fitted
from dasksice.descriptors.pooled import Components, PooledDescriptor
from dasksice.descriptors.tensors import Pivots, Power, Sigma
from dasksice.features.embedding import fit_embedding, standard_scores
from dasksice.features.local import Block, LocalFeatures, NeighbourFeatures, Region
from dasksice.features.schema import Schema
from dasksice.numerics.outer_powers import mean_outer_power, packed_length
from dasksice.numerics.pivots import pivot_map
from dasksice.numerics.pooling import Mean, Pool
from dasksice.numerics.power_normalisation import packed_entry_power, packed_hosvd_power


class OuterPowerDescriptor(PooledDescriptor):
    """Local features are standardised on the training rows, mapped, and pooled with no dictionary.

    components: more features than this are replaced by this many principal components.
    power, entry_power: the powers of the HOSVD core (gamma) and of the entries (gamma*).
    """

    local: LocalFeatures
    order: int = Field(3, ge=1, le=3)
    components: Components
    power: Power = 0.5
    entry_power: Power = 1

    @abstractmethod
    def dimension(self, schema: Schema) -> int:
        """The length of the vectors whose outer powers are taken."""

    @abstractmethod
    def _mapped(self, scores: np.ndarray) -> np.ndarray:
        """Those vectors, from (points, components) standard scores."""

    def fit(self, sample: Sequence[np.ndarray], schema: Schema) -> Fitted:
        self.shape(schema)
        vectors = self.local.sample(sample, schema).vectors
        return fit_embedding(vectors, self.local.widths(schema), self.components)

    def tensor(
        self, image: np.ndarray, schema: Schema, fitted: Fitted, region: Region
    ) -> np.ndarray:
        """The packed, power-normalised tensor of one region of the image."""
        pool = self._pool(schema, fitted)
        for block in self._encoded(image, schema, fitted, region):
            pool.add(block.vectors)
        return pool.result()

    def _scores(self, schema: Schema) -> int:
        return min(sum(self.local.widths(schema).values()), self.components)

    def _length(self, schema: Schema) -> int:
        return packed_length(self.dimension(schema), self.order)

    def _encoded(
        self, image: np.ndarray, schema: Schema, fitted: Fitted, region: Region | None = None
    ) -> Iterator[Block]:
        for vectors, positions in self.local.blocks(image, schema, region):
            yield Block(self._mapped(standard_scores(vectors, fitted)), positions)

    def _pool(self, schema: Schema, fitted: Fitted) -> Pool:
        layout = self.dimension(schema), self.order

        def normalised(tensor: np.ndarray) -> np.ndarray:
            if self.order > 1:
                tensor = packed_hosvd_power(tensor, *layout, self.power)
            return packed_entry_power(tensor, *layout, self.entry_power)

        return Mean(lambda vectors: mean_outer_power(vectors, self.order), normalised)


class ImageTosst(OuterPowerDescriptor):
    """What `tosst` is for images: every feature goes through Gaussian pivots.

    pivots, sigma: the count and the width of the pivots that cover [-1, 1].
    reach: how many standard deviations count as 1.
    """

    kind: Literal["tosst"] = "tosst"
    local: NeighbourFeatures = NeighbourFeatures()
    components: Components = 15
    power: Power = 0.4
    pivots: Pivots = 3
    sigma: Sigma = 0.8
    reach: float = Field(2, gt=0)

    sized_by = "`pivots`, `components` or `order`"

    def dimension(self, schema: Schema) -> int:
        return self._scores(schema) * self.pivots

    def _mapped(self, scores: np.ndarray) -> np.ndarray:
        responses = pivot_map(scores.T / self.reach, self.pivots, self.sigma)
        # Pivot by pivot is how the responses lie in memory, so this copies nothing.
        return responses.transpose(2, 0, 1).reshape(-1, len(scores)).T
