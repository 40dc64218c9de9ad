from pathlib import Path

import numpy as np
import pytest
from hierarchies import distances_of

from dasksice.descriptors.sice import Sice
from dasksice.learning.kernels import BaseKernel
from dasksice.learning.tensor import Terms
from dasksice.pipeline.cluster import capacity
from dasksice.pipeline.distances import Distances
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.extract import Extraction
from dasksice.pipeline.tensors import StoredTensor
from dasksice.pipeline.vectors import Source, Stack, cut
from dasksice.pipeline.workspace import Workspace
from dasksice.store.sequences import SequenceStore
from jobs import SEQUENCES, SICE

ROWS = np.arange(20)


@pytest.fixture
def staged(lab):
    """The stage for a block size, and the distances worked out directly."""
    store, descriptor = SequenceStore.open(lab.store), Sice.parse(SICE)
    vectors = [descriptor.transform(one, store.schema, {}).vectors for one in SEQUENCES[:20]]
    with Workspace.open(Engine(), str(lab.folder / "cache"), capacity(None, None)) as space:
        source = Source(Extraction(space, store, descriptor, {}))

        def stage(size, cross_level=True):
            return Distances(
                Stack.of(source, cut(ROWS, size), source.levels), Terms(4, cross_level)
            )

        yield stage, distances_of(np.array(vectors, np.float64))


@pytest.mark.parametrize("size", [3, 8, 20])
def test_the_blockwise_array_is_the_whole_tensor(staged, size):
    stage, expected = staged
    distances = stage(size)
    distances.stack.build()
    np.testing.assert_allclose(distances.array().compute(), expected, atol=2e-6 * expected.max())


@pytest.mark.parametrize("cross_level", [True, False])
def test_any_rows_and_columns_come_from_the_upper_blocks(staged, cross_level):
    stage, expected = staged
    distances, base = stage(6, cross_level), BaseKernel("gaussian", 0.01)
    space, rows, columns = distances.stack.source.space, ROWS[1::3], ROWS[ROWS % 3 != 1]
    weights = np.outer([1, 0, 2, 1], [1, 0, 2, 1]) / 16 if cross_level else np.eye(4) / 4
    kernel = np.einsum("pqij,ij->pq", np.exp(-0.01 * expected), weights)

    cross = StoredTensor(space, distances.tiles(rows, columns), distances.terms, base)
    np.testing.assert_allclose(cross.contract(weights), kernel[np.ix_(rows, columns)], atol=1e-5)
    square = StoredTensor(space, distances.tiles(columns), distances.terms, base)
    np.testing.assert_allclose(
        square.contract(weights), kernel[np.ix_(columns, columns)], atol=1e-5
    )
    assert len(list(Path(distances.family.url).glob("*.mean"))) == 4 * 5 // 2

    same_level = np.einsum("pqii->pq", expected)[np.ix_(columns, columns)] / 4
    mean = same_level.sum() / (len(columns) * (len(columns) - 1))
    assert distances.mean(square.tiles) == pytest.approx(mean, rel=1e-5)
    sensitivity = kernel[np.ix_(columns, columns)].astype(np.float32)
    in_memory = square.on_driver(reused=True).gradient(sensitivity)
    np.testing.assert_allclose(square.gradient(sensitivity), in_memory, rtol=1e-6)
