"""Running summaries of a set of vectors that arrives in blocks. None grows with the set."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from dasksice.numerics.jit import jit
from dasksice.numerics.outer_powers import packed_length

Map = Callable[[np.ndarray], np.ndarray]


class Pool(Protocol):
    def add(self, vectors: np.ndarray) -> None:
        """Take in one or more (n, dimension) vectors."""

    def result(self) -> np.ndarray:
        """The summary of all that were added."""


class Mean:
    """Pools a `statistic` that is a mean over the vectors it is given, then applies `finish`."""

    def __init__(self, statistic: Map, finish: Map = np.asarray) -> None:
        self._statistic, self._finish = statistic, finish
        self._total, self._count = np.zeros(()), 0

    def add(self, vectors: np.ndarray) -> None:
        self._total = self._total + len(vectors) * self._statistic(vectors).astype(np.float64)
        self._count += len(vectors)

    def result(self) -> np.ndarray:
        return self._finish(self._total / self._count)


class Occurrences:
    """The mean size of each unique entry of the outer powers, of order 1 to 3, of sparse codes.

    Only non-zero products are visited. Entries are in packed order, without the packing weights.
    `signed` codes get a second row, for their negative products. Given `largest`, only that many
    values of each entry count. `finish` gets the means, and how many values each is over.
    """

    def __init__(
        self,
        dimension: int,
        order: int,
        signed: bool,
        largest: int | None,
        finish: Callable[[np.ndarray, int], np.ndarray] = lambda means, _: means,
    ) -> None:
        self._order, self._largest, self._finish, self._count = order, largest, finish, 0
        self._tallies = np.zeros((1 + signed, packed_length(dimension, order), largest or 1))

    def add(self, vectors: np.ndarray) -> None:
        codes = np.ascontiguousarray(vectors, np.float32)
        if len(self._tallies) == 1 and codes.min() < 0:
            raise ValueError("negative codes need a signed pool")
        _tally_products(codes, self._order, self._largest is not None, self._tallies)
        self._count += len(codes)

    def result(self) -> np.ndarray:
        averaged = min(self._count, self._largest or self._count)
        return self._finish(np.einsum("sek->se", self._tallies) / averaged, averaged)


@jit
def _tally_products(codes: np.ndarray, order: int, ranked: bool, tallies: np.ndarray) -> None:
    dimension, depth = codes.shape[1], tallies.shape[2]
    indices, values = np.empty(dimension, np.intp), np.empty(dimension)

    def tally(entry: int, product: float) -> None:
        sign, size = int(product < 0), abs(product)
        if not ranked:
            tallies[sign, entry, 0] += size
        elif size > tallies[sign, entry, 0]:
            # The list stays in rising order, and its least value drops out.
            for place in range(depth - 1):
                pushed = min(tallies[sign, entry, place + 1], size)
                tallies[sign, entry, place] = max(tallies[sign, entry, place], pushed)
            tallies[sign, entry, depth - 1] = max(tallies[sign, entry, depth - 1], size)

    for code in codes:
        count = 0
        for atom in range(dimension):
            indices[count] = atom
            count += code[atom] != 0
        for a in range(count):
            values[a] = code[indices[a]]
        for a in range(count):
            i = indices[a]
            if order == 1:
                tally(i, values[a])
            elif order == 2:
                for b in range(a + 1):
                    tally(i * (i + 1) // 2 + indices[b], values[a] * values[b])
            else:
                for b in range(a + 1):
                    start = i * (i + 1) * (i + 2) // 6 + indices[b] * (indices[b] + 1) // 2
                    for c in range(b + 1):
                        tally(start + indices[c], values[a] * values[b] * values[c])
