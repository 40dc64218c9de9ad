"""Sparse codes of the third-order tensors of patches (Koniusz and Cherian, CVPR 2016)."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from dasksice.descriptors.base import Fitted
from dasksice.descriptors.occurrences import OccurrenceDescriptor
from dasksice.descriptors.outer_power import ImageTosst
from dasksice.descriptors.pooled import Atoms, Iterations, Samples
from dasksice.errors import InputError
from dasksice.features.local import Block, Region, as_image, by_content
from dasksice.features.schema import Schema
from dasksice.numerics.coders import sparse_codes
from dasksice.numerics.dictionaries import unit_rows
from dasksice.numerics.outer_powers import packed_length
from dasksice.numerics.pooling import Pool
from dasksice.numerics.tensor_dictionary import TensorAtoms, slices, tensor_dictionary

_BLOCK_PATCHES = 64
# These many float32 values take 2 GB.
_MAX_TRAINING_VALUES = 500_000_000


class TensorSparseCoding(OccurrenceDescriptor):
    """The tosst `of` each patch is coded over low-rank tensor `atoms`, and the codes are pooled.

    patch, stride: the side of a patch and the greatest distance between two, in pixels. An image
        smaller than a patch is one patch.
    rank: the rank of each atom's matrix (B).
    penalty: the weight of the codes' sum (lambda), for tensors of length 1.
    samples, iterations: how many training patches the dictionary sees, and how often.
    """

    kind: Literal["tensor-sparse-coding"] = "tensor-sparse-coding"
    of: ImageTosst = ImageTosst()
    patch: int = Field(64, ge=2)
    stride: int = Field(64, ge=1)
    atoms: Atoms = 512
    rank: int = Field(2, ge=1)
    penalty: float = Field(0.002, gt=0, lt=1)
    samples: Samples = 1024
    iterations: Iterations = 3
    order: int = Field(1, ge=1, le=3)

    sized_by = "`atoms` or `order`"

    @field_validator("of")
    @classmethod
    def _one_third_order_tensor(cls, tosst: ImageTosst) -> ImageTosst:
        if tosst.order != 3 or tosst.pyramid != (1,):
            raise ValueError("a patch is one tensor of order 3, with no pyramid of its own")
        return tosst

    def fit(self, sample: Sequence[np.ndarray], schema: Schema) -> Fitted:
        self.shape(schema)
        fitted = dict(self.of.fit(sample, schema))
        share, chosen = -(-self.samples // len(sample)), []
        for image, random in by_content(sample):
            regions = self._patches(image, schema)
            chosen += [(image, regions[n]) for n in random.permutation(len(regions))[:share]]
        tensors = self._tensors(chosen, schema, fitted)
        # Most of every tensor is what all have in common, which no atom need be spent on.
        fitted["mean"] = tensors.mean(axis=0)
        tensors -= fitted["mean"]
        atoms = tensor_dictionary(tensors, self.atoms, self.rank, self.penalty, self.iterations)[0]
        return {**fitted, **atoms._asdict(), "gram": atoms.gram()}

    def _length(self, schema: Schema) -> int:
        dimension = self.of.dimension(schema)
        values = self.samples * dimension * packed_length(dimension, 2)
        if values > _MAX_TRAINING_VALUES:
            raise InputError(
                f"{self.kind} would learn from {values:,} numbers, and the limit is "
                f"{_MAX_TRAINING_VALUES:,}; lower `samples`, `of.pivots` or `of.components`"
            )
        return self._packed_length(self.atoms)

    def _pool(self, schema: Schema, fitted: Fitted) -> Pool:
        return self._occurrences(self.atoms, signed=False)

    def _encoded(self, image: np.ndarray, schema: Schema, fitted: Fitted) -> Iterator[Block]:
        atoms = TensorAtoms(fitted["matrices"], fitted["vectors"])
        regions = self._patches(image, schema)
        for start in range(0, len(regions), _BLOCK_PATCHES):
            run = regions[start : start + _BLOCK_PATCHES]
            tensors = self._tensors([(image, region) for region in run], schema, fitted)
            correlations = atoms.correlations(tensors - fitted["mean"])
            centres = np.array([[(side.start + side.stop) / 2 for side in one] for one in run])
            codes = sparse_codes(correlations, fitted["gram"], self.penalty)
            yield Block(codes, centres / as_image(image, schema).shape[:2])

    def _patches(self, image: np.ndarray, schema: Schema) -> list[Region]:
        """Evenly spread patches that reach every edge."""
        spans = []
        for size in as_image(image, schema).shape[:2]:
            slack = max(size - self.patch, 0)
            starts = np.linspace(0, slack, 1 + -(-slack // self.stride)).astype(int)
            spans.append([range(start, start + size - slack) for start in starts])
        return list(product(spans[0], spans[1]))

    def _tensors(
        self, patches: list[tuple[np.ndarray, Region]], schema: Schema, fitted: Fitted
    ) -> np.ndarray:
        dimension = self.of.dimension(schema)
        tensors = np.empty((len(patches), dimension, packed_length(dimension, 2)), np.float32)
        for tensor, (image, region) in zip(tensors, patches, strict=True):
            tensor[:] = slices(unit_rows(self.of.tensor(image, schema, fitted, region)), dimension)
        return tensors
