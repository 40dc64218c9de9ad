"""The kernel tensor K[p, q, i, j] as the learner uses it, and its form in memory.

M is symmetric, so K[..., i, j] and K[..., j, i] only ever appear summed. Folding them into one
term nearly halves the memory and every pass over it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from dasksice.learning.kernels import BaseKernel
from dasksice.learning.problem import Spread
from dasksice.numerics.jit import jit

_CACHE_VALUES = 4096


class KernelTensor(Protocol):
    """All that the learner asks of one descriptor's tensor, wherever it lives."""

    def contract(self, weights: np.ndarray) -> np.ndarray:
        """The float32 kernel matrix <M, K> for symmetric (levels, levels) weights."""

    def gradient(self, sensitivity: np.ndarray) -> np.ndarray:
        """dJ/dM, given dJ/dK."""


@dataclass(frozen=True)
class Terms:
    """The level pairs i <= j that a weighting can use: all of them, or only i = j."""

    levels: int
    cross_level: bool

    @property
    def pairs(self) -> tuple[np.ndarray, ...]:
        if self.cross_level:
            return np.triu_indices(self.levels)
        return np.diag_indices(self.levels)

    def __len__(self) -> int:
        return len(self.pairs[0])

    def fold(self, distances: np.ndarray, base: BaseKernel) -> np.ndarray:
        """(terms, rows, columns) kernel values of a (rows, columns, levels, levels or 1) block."""
        folded = np.empty((len(self), *distances.shape[:2]), np.float32)
        mirrored = np.empty(distances.shape[:2], np.float32)
        for term, i, j in zip(folded, *self.pairs, strict=True):
            base(distances[:, :, i, j if self.cross_level else 0], out=term)
            if i != j:
                term += base(distances[:, :, j, i], out=mirrored)
        return folded

    def contract(self, folded: np.ndarray, weights: np.ndarray) -> np.ndarray:
        kernel = np.zeros(folded.shape[1:], np.float32)
        shares = weights[self.pairs].astype(np.float32)
        _add_weighted(folded.reshape(len(folded), -1), shares, kernel.reshape(-1))
        return kernel

    def gradient(self, folded: np.ndarray, sensitivity: np.ndarray) -> np.ndarray:
        """One block's share of dJ/dM."""
        upper = np.zeros((self.levels, self.levels))
        upper[self.pairs] = _row_products(folded, np.ascontiguousarray(sensitivity))
        return (upper + upper.T) / 2


class Span(NamedTuple):
    """Where a block lies. A `mirrored` block stands for its transpose across the diagonal too."""

    rows: slice
    columns: slice
    mirrored: bool


def assemble(shape: tuple[int, int], blocks: Iterable[tuple[Span, np.ndarray]]) -> np.ndarray:
    """One float32 matrix from its blocks."""
    matrix = np.empty(shape, np.float32)
    for span, block in blocks:
        matrix[span.rows, span.columns] = block
        if span.mirrored:
            matrix[span.columns, span.rows] = block.T
    return matrix


@dataclass(frozen=True)
class MemoryTensor:
    """Folded blocks held by the driver."""

    terms: Terms
    shape: tuple[int, int]
    blocks: list[tuple[Span, np.ndarray]]
    spread: Spread = map

    @property
    def nbytes(self) -> int:
        return sum(folded.nbytes for _, folded in self.blocks)

    def contract(self, weights: np.ndarray) -> np.ndarray:
        def contracted(block: tuple[Span, np.ndarray]) -> tuple[Span, np.ndarray]:
            return block[0], self.terms.contract(block[1], weights)

        return assemble(self.shape, self.spread(contracted, self.blocks))

    def gradient(self, sensitivity: np.ndarray) -> np.ndarray:
        def share(block: tuple[Span, np.ndarray]) -> np.ndarray:
            span, folded = block
            once = self.terms.gradient(folded, sensitivity[span.rows, span.columns])
            return once * (1 + span.mirrored)

        return np.sum(list(self.spread(share, self.blocks)), axis=0)


@jit
def _add_weighted(terms: np.ndarray, shares: np.ndarray, total: np.ndarray) -> None:
    for start in range(0, len(total), _CACHE_VALUES):
        part = total[start : start + _CACHE_VALUES]
        for term, share in enumerate(shares):
            if share != 0:
                values = terms[term, start : start + _CACHE_VALUES]
                for k in range(len(part)):
                    part[k] += share * values[k]


@jit
def _row_products(folded: np.ndarray, sensitivity: np.ndarray) -> np.ndarray:
    """Each term's sum of products with `sensitivity`. They cancel, so rows add up in float64."""
    totals = np.zeros(len(folded))
    rows = [row for row in range(len(sensitivity)) if sensitivity[row].any()]
    for term in range(len(folded)):
        for row in rows:
            values, factors, product = folded[term, row], sensitivity[row], np.float32(0)
            for k in range(len(factors)):
                product += values[k] * factors[k]
            totals[term] += product
    return totals
