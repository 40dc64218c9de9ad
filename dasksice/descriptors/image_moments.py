"""Lets a hierarchy of second moments describe images, by the moments of their local features."""

from collections.abc import Sequence

import numpy as np

from dasksice.descriptors.base import Description, Fitted
from dasksice.descriptors.moments import MomentDescriptor
from dasksice.descriptors.pooled import check_length
from dasksice.features.embedding import fit_embedding, standard_scores
from dasksice.features.local import Block, LocalFeatures
from dasksice.features.pyramid import Pyramid, cell_weights, pool_cells
from dasksice.features.schema import Schema
from dasksice.numerics.outer_powers import packed_length
from dasksice.numerics.pooling import Mean

_FOR_IMAGES = {"local", "pyramid"}
_FOR_SERIES = MomentDescriptor.model_fields.keys() - {"kind", "kernel", "centred"}


class ImageMoments(MomentDescriptor):
    """For images: the covariance of the `local` features in each cell of the `pyramid`.

    Features are standardised on the training rows, and no image is rescaled, so contrast counts.
    With `centred` false a constant feature is added, through which the moments hold the mean.
    """

    local: LocalFeatures = LocalFeatures()
    pyramid: Pyramid = (1,)

    def feature_names(self, schema: Schema) -> list[str]:
        if schema.kind != "image":
            return super().feature_names(schema)
        names = [name for part in self.local.names(schema).values() for name in part]
        return [*names, "constant"] if self.centred is False else names

    def shape(self, schema: Schema) -> tuple[int, int]:
        self._refuse_idle(_FOR_SERIES if schema.kind == "image" else _FOR_IMAGES, schema)
        if schema.kind != "image":
            return super().shape(schema)
        cell = packed_length(len(self.feature_names(schema)), 2)
        length = check_length(self.kind, cell, self.pyramid, "the number of `local.features`")
        return len(self.level_names()), length

    def learns(self, schema: Schema) -> bool:
        return schema.kind == "image" or super().learns(schema)

    def fit(self, sample: Sequence[np.ndarray], schema: Schema) -> Fitted:
        if schema.kind != "image":
            return super().fit(sample, schema)
        vectors = self.local.sample(sample, schema).vectors
        return fit_embedding(vectors, self.local.widths(schema), vectors.shape[1])

    def moments(self, sequence: np.ndarray, schema: Schema, fitted: Fitted) -> np.ndarray:
        if schema.kind != "image":
            return super().moments(sequence, schema, fitted)
        (factor,) = self._factors(sequence, schema, fitted, (1,))
        return factor.T @ factor

    def transform(self, sequence: np.ndarray, schema: Schema, fitted: Fitted) -> Description:
        if schema.kind != "image":
            return super().transform(sequence, schema, fitted)
        factors = self._factors(sequence, schema, fitted, self.pyramid)
        parts = [Description(*self._logarithms(factor)) for factor in factors]
        return Description.joined(parts, cell_weights(self.pyramid))

    def _factors(
        self, image: np.ndarray, schema: Schema, fitted: Fitted, pyramid: Pyramid
    ) -> list[np.ndarray]:
        """For each cell, a square matrix F whose F'F is the moments."""
        blocks = (
            Block(standard_scores(vectors, fitted), positions)
            for vectors, positions in self.local.blocks(image, schema)
        )
        pools = pool_cells(blocks, pyramid, lambda: Mean(_moments_with_one, self._factor))
        empty = np.zeros((len(self.feature_names(schema)),) * 2)
        return [pool.result() if pool else empty for pool in pools]

    def _factor(self, moments: np.ndarray) -> np.ndarray:
        if self.centred is not False:
            moments = moments[:-1, :-1] - np.outer(moments[-1, :-1], moments[-1, :-1])
        values, axes = np.linalg.eigh(moments)
        return (axes * np.sqrt(np.maximum(values, 0))).T


def _moments_with_one(vectors: np.ndarray) -> np.ndarray:
    columns = np.hstack([vectors, np.ones((len(vectors), 1))])
    return columns.T @ columns / len(columns)
