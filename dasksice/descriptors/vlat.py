"""Vectors of locally aggregated tensors (VLAT; Picard and Gosselin 2011)."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from dasksice.descriptors.base import Fitted
from dasksice.descriptors.pooled import Atoms, VocabularyDescriptor
from dasksice.descriptors.tensors import Power
from dasksice.features.schema import Schema
from dasksice.numerics.dictionaries import cluster_centres
from dasksice.numerics.outer_powers import pack, packed_length
from dasksice.numerics.pooling import Mean, Pool
from dasksice.numerics.power_normalisation import packed_entry_power


class Vlat(VocabularyDescriptor):
    """For each of `atoms` k-means cells, its features' scatter less what training would expect.

    power: the signed power of each entry.
    """

    kind: Literal["vlat"] = "vlat"
    atoms: Atoms = 16
    power: Power = 0.5

    sized_by = "`atoms` or `components`"

    def fit(self, sample: Sequence[np.ndarray], schema: Schema) -> Fitted:
        embedding, vectors = self._learn_embedding(sample, schema)
        centres = cluster_centres(vectors, self.atoms, self.iterations)
        scatters, counts = _scatters(vectors, centres)
        return {**embedding, "centres": centres, "covariances": scatters / np.maximum(counts, 1)}

    def _length(self, schema: Schema) -> int:
        return self.atoms * packed_length(self._dimension(self.local.widths(schema)), 2)

    def _pool(self, schema: Schema, fitted: Fitted) -> Pool:
        def excess(vectors: np.ndarray) -> np.ndarray:
            scatters, counts = _scatters(vectors, fitted["centres"])
            return (scatters - counts * fitted["covariances"]) / len(vectors)

        dimension = fitted["centres"].shape[1]
        return Mean(
            excess, lambda means: packed_entry_power(means, dimension, 2, self.power).ravel()
        )


def _scatters(vectors: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's packed scatter about its centre, and a column of its number of vectors."""
    cells = (vectors @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)
    deviations = [vectors[cells == cell] - centre for cell, centre in enumerate(centres)]
    scatters = pack(np.array([own.T @ own for own in deviations]), 2)
    return scatters, np.array([[len(own)] for own in deviations])
