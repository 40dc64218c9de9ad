"""Bags of visual words of first, second and third order (Koniusz et al., TPAMI 2016)."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from dasksice.descriptors.base import Fitted
from dasksice.descriptors.occurrences import OccurrenceDescriptor
from dasksice.descriptors.pooled import Atoms, VocabularyDescriptor
from dasksice.errors import InputError
from dasksice.features.embedding import fit_embedding
from dasksice.features.local import Block, Feature
from dasksice.features.schema import Schema
from dasksice.numerics import coders
from dasksice.numerics.dictionaries import cluster_centres, sparse_dictionary
from dasksice.numerics.pooling import Pool


class _Modality(NamedTuple):
    """The features that share one dictionary, and their columns among all the features."""

    name: str
    widths: dict[Feature, int]
    columns: slice


class BagOfWords(OccurrenceDescriptor, VocabularyDescriptor):
    """Each local feature is coded over a dictionary, and the outer powers of the codes are pooled.

    coder: "sparse" is the non-negative lasso with `penalty`. "llc" and "soft" use the nearest
        `neighbours` among k-means centres, and "soft" weighs them by a Gaussian of width `sigma`.
    residual: the weight of what the code fails to rebuild, which is appended to it.
    fusion: "early" joins the features and codes them together. "bi-modal" gives each feature a
        dictionary of `atoms`, and joins the codes.
    """

    kind: Literal["bag-of-words"] = "bag-of-words"
    atoms: Atoms = 256
    coder: Literal["sparse", "llc", "soft"] = "sparse"
    penalty: float = Field(0.15, gt=0, lt=1)
    neighbours: int = Field(5, ge=1, le=64)
    sigma: float = Field(0.3, ge=0.001)
    residual: float = Field(0, ge=0, le=100)
    fusion: Literal["early", "bi-modal"] = "early"

    sized_by = "`atoms` or `order`"

    def fit(self, sample: Sequence[np.ndarray], schema: Schema) -> Fitted:
        vectors, positions = self._sample(sample, schema)
        fitted: dict[str, np.ndarray] = {}
        for name, widths, columns in self._modalities(schema):
            own = fit_embedding(vectors[:, columns], widths, self.components, self.whitening)
            embedded = self._embedded(Block(vectors[:, columns], positions), own)
            if self.coder == "sparse":
                atoms = sparse_dictionary(embedded, self.atoms, self.penalty, self.iterations)[0]
            else:
                atoms = cluster_centres(embedded, self.atoms, self.iterations)
            own |= {"atoms": atoms, "gram": atoms @ atoms.T}
            fitted |= {f"{name}_{key}": array for key, array in own.items()}
        return fitted

    def _modalities(self, schema: Schema) -> list[_Modality]:
        widths = self.local.widths(schema)
        if self.fusion == "early":
            return [_Modality("joined", widths, slice(None))]
        if len(widths) < 2:
            raise InputError("bi-modal fusion needs two or more `local.features`")
        ends = np.cumsum(list(widths.values()))
        return [
            _Modality(feature, {feature: width}, slice(end - width, end))
            for (feature, width), end in zip(widths.items(), ends, strict=True)
        ]

    def _code_length(self, schema: Schema) -> int:
        return sum(
            self.atoms + bool(self.residual) * self._dimension(modality.widths)
            for modality in self._modalities(schema)
        )

    def _length(self, schema: Schema) -> int:
        return self._packed_length(self._code_length(schema))

    def _pool(self, schema: Schema, fitted: Fitted) -> Pool:
        signed = self.coder == "llc" or bool(self.residual)
        return self._occurrences(self._code_length(schema), signed)

    def _encoded(self, image: np.ndarray, schema: Schema, fitted: Fitted) -> Iterator[Block]:
        modalities = self._modalities(schema)
        for vectors, positions in self.local.blocks(image, schema):
            parts = []
            for name, _, columns in modalities:
                embedding = {key: fitted[f"{name}_{key}"] for key in ("offset", "projection")}
                embedded = self._embedded(Block(vectors[:, columns], positions), embedding)
                atoms = fitted[f"{name}_atoms"]
                parts.append(self._codes(embedded, atoms, fitted[f"{name}_gram"]))
                if self.residual:
                    parts.append(self.residual * (embedded - parts[-1] @ atoms))
            yield Block(parts[0] if len(parts) == 1 else np.hstack(parts), positions)

    def _codes(self, vectors: np.ndarray, atoms: np.ndarray, gram: np.ndarray) -> np.ndarray:
        correlations = vectors @ atoms.T
        match self.coder:
            case "sparse":
                return coders.sparse_codes(correlations, gram, self.penalty)
            case "llc":
                squared_norms = np.einsum("ij,ij->i", vectors, vectors)
                return coders.locality_codes(correlations, gram, squared_norms, self.neighbours)
            case "soft":
                return coders.soft_codes(correlations, gram, self.sigma, self.neighbours)
