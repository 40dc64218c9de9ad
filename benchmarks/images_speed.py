"""Coding and pooling against scikit-learn and NumPy, and the cost of a 12-megapixel photograph.

Runs on one core. SPAMS is timed too if it is installed (`pip install spams-bin`).
"""

import sys
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from harness import data_folder, print_table, seconds
from sklearn.decomposition import SparseCoder
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from dasksice.descriptors import DESCRIPTORS
from dasksice.features.embedding import fit_embedding, standard_scores
from dasksice.features.local import PatchFeatures
from dasksice.features.schema import Schema
from dasksice.numerics.coders import sparse_codes
from dasksice.numerics.dictionaries import sparse_dictionary, unit_rows
from dasksice.numerics.outer_powers import pack, packing_weights
from dasksice.numerics.pooling import Occurrences
from dasksice.readers.images import RGB, ImageReader

SCHEMA = Schema(kind="image", channels=RGB)
PENALTY = 0.15


def flowers() -> list[np.ndarray]:
    paths = sorted((data_folder() / "flowers17").glob("*/*.jpg"))[::80]
    return [next(ImageReader().read(path)).values for path in paths]


def ours(vectors: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    pool = Occurrences(len(atoms), 2, signed=False, largest=None)
    pool.add(sparse_codes(vectors @ atoms.T, atoms @ atoms.T, PENALTY))
    return pool.result()[0] * packing_weights(len(atoms), 2)


def scikit_learn(algorithm: str, vectors: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    coder = SparseCoder(
        atoms, transform_algorithm=algorithm, transform_alpha=PENALTY, positive_code=True
    )
    codes = coder.transform(vectors)
    return pack(codes.T @ codes / len(codes), 2)


def spams(vectors: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    from spams import lasso

    codes = lasso(vectors.T, atoms.T, lambda1=PENALTY, pos=True, numThreads=1)
    return pack((codes @ codes.T).toarray() / len(vectors), 2)


def coding() -> Iterator[tuple[object, ...]]:
    """As many real local features as one small photograph has."""
    local = PatchFeatures()
    sample = local.sample(flowers(), SCHEMA, 8000).vectors
    embedding = fit_embedding(sample, local.widths(SCHEMA), 64, whitening=0.5)
    sample = unit_rows(standard_scores(sample, embedding))
    vectors = sample[::8].copy()
    peers: dict[str, Callable[..., np.ndarray]] = {
        f"SparseCoder {name}": partial(scikit_learn, name) for name in ("lasso_cd", "lasso_lars")
    }
    if find_spec("spams"):
        peers["SPAMS"] = spams
    for count in (256, 1024):
        atoms = sparse_dictionary(sample, count, PENALTY, 3)[0]
        pooled, own = ours(vectors, atoms), seconds(partial(ours, vectors, atoms), 10)
        yield count, "dasksice", f"{own * 1e3:.1f}", "", ""
        for name, peer in peers.items():
            difference = np.linalg.norm(peer(vectors, atoms) - pooled) / np.linalg.norm(pooled)
            time = seconds(partial(peer, vectors, atoms), 2)
            yield count, name, f"{time * 1e3:.1f}", f"{time / own:.1f}x", f"{difference:.0e}"


def photographs(kinds: list[str]) -> Iterator[tuple[object, ...]]:
    """The peak is what NumPy allocates beyond the pixels themselves."""
    sample = flowers()
    large = np.tile(sample[0], (19, 18, 1))[:3000, :4000].copy()
    for kind in kinds:
        descriptor = DESCRIPTORS[kind]()
        describe = partial(
            descriptor.transform, schema=SCHEMA, fitted=descriptor.fit(sample[:4], SCHEMA)
        )
        describe(sample[0])
        row = [kind, f"{seconds(partial(describe, sample[0]), 3) * 1e3:.1f}"]
        for image in (large[:750, :1000], large):
            tracemalloc.start()
            time = seconds(partial(describe, image))
            row += [f"{time:.1f}", f"{tracemalloc.get_traced_memory()[1] / 2**20:.0f}"]
            tracemalloc.stop()
        yield tuple(row)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        if kinds := sys.argv[1:]:
            header = [
                "Descriptor",
                "224 x 163, ms",
                "0.75 MP, s",
                "Peak MiB",
                "12 MP, s",
                "Peak MiB",
            ]
            print_table(header, photographs(kinds))
        else:
            print_table(["Atoms", "Coder", "ms", "Slower by", "Difference"], coding())
