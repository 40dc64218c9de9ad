import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from dasksice.descriptors.tosst import Tosst
from dasksice.features.schema import Schema

SCHEMA = Schema(channels=tuple("abcde"))


@pytest.fixture
def clips():
    random = np.random.default_rng(0)
    return random.normal(size=(4, 30, 5)) @ random.normal(size=(5, 5))


def scores(fitted, clips):
    return (np.concatenate(clips) - fitted["offset"]) @ fitted["projection"]


def test_each_channel_is_standardised_on_its_own(clips):
    mixed = clips * [1e-9, 1, 57.3, 1e9, 1] + [0, 0, 0, 0, 1e3]
    fitted = Tosst().fit(mixed, SCHEMA)
    assert_allclose(scores(fitted, mixed), scale(np.concatenate(clips)), atol=1e-9)


def test_many_channels_give_way_to_principal_components(clips):
    ours = scores(Tosst(components=2).fit(clips, SCHEMA), clips)
    theirs = PCA(2).fit_transform(scale(np.concatenate(clips)))
    assert_allclose(ours @ ours.T, theirs @ theirs.T / np.mean(theirs**2), atol=1e-9)


def test_a_long_clip_counts_no_more_than_a_short_one(clips):
    stretched = [np.tile(clips[0], (10, 1)), *clips[1:]]
    fitted, expected = Tosst().fit(stretched, SCHEMA), Tosst().fit(clips, SCHEMA)
    assert_allclose(scores(fitted, clips), scores(expected, clips), atol=1e-12)


def test_a_channel_that_was_constant_in_training_is_ignored(clips):
    moving = clips[0].copy()
    clips[..., 2] = 0.1
    fitted = Tosst().fit(clips, SCHEMA)
    one, other = (Tosst().transform(clip, SCHEMA, fitted).vectors for clip in (clips[0], moving))
    assert_allclose(one, other, equal_nan=False)
