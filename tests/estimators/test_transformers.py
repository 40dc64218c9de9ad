import pickle

import numpy as np
import pytest
from series import walks
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import dasksice
from dasksice.descriptors import DESCRIPTORS
from dasksice.estimators.transformers import TRANSFORMERS
from jobs import SEQUENCES, TABLE, Lab


def test_every_descriptor_has_a_transformer_with_its_settings():
    for kind, descriptor in DESCRIPTORS.items():
        transformer = getattr(dasksice, f"{descriptor.__name__}Transformer")
        assert transformer.__name__ in dir(dasksice)
        assert transformer is TRANSFORMERS[kind]
        assert set(descriptor.model_fields) - set(transformer().get_params()) == {"kind", "kernel"}
    with pytest.raises(TypeError, match="levles"):
        dasksice.SiceTransformer(levles=3)


@pytest.mark.parametrize("kind", ["sice", "covariance", "kernel-matrix", "sck", "dck"])
def test_a_transformer_feeds_any_classifier(kind):
    transformer = TRANSFORMERS[kind](skeleton="kinect-v1", prepare={"joints": "key"})
    model = clone(make_pipeline(transformer, SVC(kernel="linear", C=100)))
    model = pickle.loads(pickle.dumps(model.fit(SEQUENCES[:24], TABLE["label"][:24])))
    assert model.score(SEQUENCES[24:48], TABLE["label"][24:48]) > 0.5


def test_threads_workers_and_stores_give_the_same_vectors(tmp_path, client):
    transformer = dasksice.CovarianceTransformer(levels=2, scale="learned", skeleton="kinect-v1")
    expected = transformer.fit_transform(SEQUENCES)
    assert expected.shape == (96, len(transformer.get_feature_names_out()))
    store = Lab(tmp_path).store
    np.testing.assert_allclose(clone(transformer).fit_transform(store), expected, atol=1e-5)
    remote = clone(transformer).set_params(client=client)
    np.testing.assert_allclose(remote.fit_transform(SEQUENCES), expected, atol=1e-5)


@pytest.mark.parametrize("stage", ["learn", "extract"])
def test_damaged_blocks_of_the_cache_are_computed_again(tmp_path, stage):
    clips, transformer = walks(6, 4), dasksice.CovarianceTransformer(cache=tmp_path)
    expected = transformer.fit_transform(clips)
    chunks = list(tmp_path.glob(f"{stage}/*/*/c.*"))
    assert chunks
    for chunk in chunks:
        chunk.write_bytes(bytes(byte ^ 1 for byte in chunk.read_bytes()))
    np.testing.assert_array_equal(transformer.fit_transform(clips), expected)
