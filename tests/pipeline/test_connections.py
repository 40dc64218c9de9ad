import numpy as np
import pytest
from scipy.stats import f as fisher
from scipy.stats import f_oneway
from sklearn.covariance import graphical_lasso
from toy_jobs import linked_series

import dasksice
from dasksice.descriptors import Sice, Temporal
from dasksice.pipeline import connections
from dasksice.pipeline.cluster import capacity
from dasksice.pipeline.cohort import Cohort
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.progress import Progress
from dasksice.pipeline.workspace import Workspace
from dasksice.store.sequences import SequenceStore

SICE = Sice(scale="correlation", penalties=(0.7, 0.25, 0.02))
SEQUENCES, TABLE = linked_series(["a", "b", "c"])
TRAIN = np.arange(0, len(SEQUENCES), 2)


@pytest.fixture
def find(tmp_path):
    dasksice.write_store(tmp_path / "toy.zarr", SEQUENCES, TABLE)
    cohort = Cohort.of(SequenceStore.open(tmp_path / "toy.zarr"), "label", False, Progress())
    with Workspace.open(Engine(), str(tmp_path / "cache"), capacity(None, None)) as space:
        yield lambda descriptor=SICE: connections.class_connections(
            space, cohort, descriptor, TRAIN
        )


def reference(sequence):
    precision = graphical_lasso(
        np.corrcoef(sequence.T) + 0.25 * np.eye(6), 0.25, tol=1e-7, enet_tol=1e-10
    )[1]
    return np.eye(6) - precision / np.sqrt(np.outer(np.diag(precision), np.diag(precision)))


def test_means_and_separation_match_references_on_the_training_rows(find):
    found = find()
    by_class = np.array([reference(SEQUENCES[row]) for row in TRAIN]).reshape(3, 6, 6, 6)
    assert found.descriptor.grid == (0.25,)
    assert found.classes.tolist() == ["a", "b", "c"]
    np.testing.assert_allclose(found.means, by_class.mean(axis=1), atol=2e-3)
    ratio = f_oneway(*by_class[:, :, 0, 1:4]).statistic * 2 / 15
    np.testing.assert_allclose(found.separation[0, 1:4], ratio / (1 + ratio), atol=1e-3)
    critical = fisher.isf(0.05 / 15, 2, 15) * 2 / 15
    assert found.chance_separation == pytest.approx(critical / (1 + critical))
    assert found.separation[0, 1:4].min() > found.chance_separation


def test_a_second_call_solves_nothing(find, monkeypatch):
    first = find()
    monkeypatch.delattr(Sice, "precisions")
    np.testing.assert_array_equal(find().means, first.means)


def test_a_temporal_hierarchy_shows_the_whole_clip(find):
    np.testing.assert_array_equal(find(Temporal(of=SICE)).means, find().means)


def test_the_sample_is_capped(find, monkeypatch):
    monkeypatch.setattr(connections, "MOST_ROWS", 10)
    monkeypatch.setattr(connections, "MOST_CLASSES", 2)
    assert find().counts.tolist() == [5, 5]
