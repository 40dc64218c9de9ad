"""What the image descriptors share: encode local features, pool them, and normalise the result."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from dasksice.descriptors.base import Description, Descriptor, Fitted
from dasksice.descriptors.tensors import MAX_LENGTH
from dasksice.errors import InputError
from dasksice.features.embedding import fit_embedding, standard_scores
from dasksice.features.local import SAMPLES, Block, Feature, PatchFeatures
from dasksice.features.pyramid import Pyramid, cell_weights, pool_cells
from dasksice.features.schema import Schema
from dasksice.numerics.dictionaries import unit_rows
from dasksice.numerics.pooling import Pool

Components = Annotated[int, Field(ge=1, le=2048)]
Atoms = Annotated[int, Field(ge=1, le=4096)]
Samples = Annotated[int, Field(ge=1, le=1_000_000)]
Iterations = Annotated[int, Field(ge=1, le=1000)]


class PooledDescriptor(Descriptor):
    """One level, of unit length: a signature for each cell of a spatial `pyramid`, joined."""

    kernel: Literal["gaussian", "linear"] = "linear"
    pyramid: Pyramid = (1,)

    # The settings that the length of a cell's signature depends on.
    sized_by: ClassVar[str]

    @abstractmethod
    def _length(self, schema: Schema) -> int:
        """The length of one cell's signature."""

    @abstractmethod
    def _encoded(self, image: np.ndarray, schema: Schema, fitted: Fitted) -> Iterator[Block]:
        """The vectors to pool."""

    @abstractmethod
    def _pool(self, schema: Schema, fitted: Fitted) -> Pool:
        """An empty pool, whose result is a cell's signature at any scale."""

    def learns(self, schema: Schema) -> bool:
        return True

    def shape(self, schema: Schema) -> tuple[int, int]:
        return 1, check_length(self.kind, self._length(schema), self.pyramid, self.sized_by)

    def transform(self, sequence: np.ndarray, schema: Schema, fitted: Fitted) -> Description:
        weights = cell_weights(self.pyramid)
        cells = np.zeros(self.shape(schema), np.float32).reshape(len(weights), -1)
        blocks = self._encoded(sequence, schema, fitted)
        pools = pool_cells(blocks, self.pyramid, lambda: self._pool(schema, fitted))
        for cell, weight, pool in zip(cells, weights, pools, strict=True):
            if pool is not None:
                cell[:] = weight * unit_rows(pool.result())
        return Description(unit_rows(cells.reshape(1, -1)), {})


class VocabularyDescriptor(PooledDescriptor):
    """A descriptor of how local features fall on a learned vocabulary of `atoms`.

    components: more features than this are replaced by this many principal components.
    whitening: how far their variances are evened out, from 0 to 1.
    coordinates: the weight of a point's place in the image, which is appended to its features.
    samples, iterations: how many training vectors the vocabulary sees, and how often at most.
    """

    local: PatchFeatures = PatchFeatures()
    atoms: Atoms
    components: Components = 64
    whitening: float = Field(0.5, ge=0, le=1)
    coordinates: float = Field(0, ge=0, le=100)
    samples: Samples = SAMPLES
    iterations: Iterations = 12

    def _dimension(self, widths: Mapping[Feature, int]) -> int:
        return min(sum(widths.values()), self.components) + 2 * bool(self.coordinates)

    def _sample(self, images: Sequence[np.ndarray], schema: Schema) -> Block:
        self.shape(schema)
        sample = self.local.sample(images, schema, self.samples)
        if len(sample.vectors) < self.atoms:
            raise InputError(
                f"{self.kind} cannot learn {self.atoms:,} atoms from {len(sample.vectors):,} "
                "local features; lower `atoms` or `local.step`, or raise `samples`"
            )
        return sample

    def _learn_embedding(
        self, images: Sequence[np.ndarray], schema: Schema
    ) -> tuple[Fitted, np.ndarray]:
        """The embedding of all the features together, and the training vectors in it."""
        sample = self._sample(images, schema)
        embedding = fit_embedding(
            sample.vectors, self.local.widths(schema), self.components, self.whitening
        )
        return embedding, self._embedded(sample, embedding)

    def _embedded(self, block: Block, embedding: Fitted) -> np.ndarray:
        """Float32 vectors whose features have length 1, followed by any coordinates."""
        vectors = unit_rows(standard_scores(block.vectors, embedding))
        if not self.coordinates:
            return vectors
        return np.hstack([vectors, self.coordinates * (block.positions - 0.5)], dtype=np.float32)

    def _encoded(self, image: np.ndarray, schema: Schema, fitted: Fitted) -> Iterator[Block]:
        for block in self.local.blocks(image, schema):
            yield Block(self._embedded(block, fitted), block.positions)


def check_length(kind: str, cell: int, pyramid: Pyramid, sized_by: str) -> int:
    """The length over all the cells, or an `InputError` if that is too much."""
    length = cell * len(cell_weights(pyramid))
    if length > MAX_LENGTH:
        raise InputError(
            f"{kind} would hold {length:,} numbers an image, and the limit is {MAX_LENGTH:,}; "
            f"lower {sized_by}, or use a smaller `pyramid`"
        )
    return length
