import numpy as np
import pytest
from pictures import COLOUR, GREY, picture
from scipy.ndimage import correlate1d, gaussian_filter

from dasksice.errors import InputError
from dasksice.features import local
from dasksice.features.local import LocalFeatures
from dasksice.features.pyramid import cell_weights, pool_cells
from dasksice.features.schema import Schema
from dasksice.numerics.pooling import Mean

FEATURES = ["derivatives", "neighbours", "sift", "opponent-sift", "colour", "channels"]


def vectors_of(image, schema=COLOUR, **settings):
    """All the vectors, row by row."""
    blocks = LocalFeatures(**settings).blocks(image, schema)
    vectors, positions = map(np.concatenate, zip(*blocks, strict=True))
    return vectors[np.lexsort(positions.T[::-1])]


def test_derivatives_agree_with_scipy():
    image = picture(0, channels=1)
    grey = gaussian_filter(image[..., 0] / 255, 1.5, truncate=3)
    changes = [
        correlate1d(grey, taps, axis) for taps in ([-1, 0, 1], [1, -2, 1]) for axis in (1, 0)
    ]
    found = vectors_of(image, GREY, scales=[1.5])
    np.testing.assert_allclose(found[:, 0], grey.ravel(), atol=1e-6)
    np.testing.assert_allclose(found[:, 1:] ** 2, np.abs(changes).reshape(4, -1).T, atol=1e-6)


def test_neighbours_are_signed_roots_of_steps_and_then_opponent_colours():
    image = np.zeros((5, 5, 3), np.float32)
    image[2, 2], image[2, 4] = (0.5, 0.25, 0), 0.89
    settings = LocalFeatures(features=["neighbours"])
    names = settings.names(COLOUR)["neighbours"]
    centre = dict(zip(names, vectors_of(image, features=["neighbours"])[12], strict=True))
    expected = {"grey": 0.25, "step +0,+2": 0.8, "red-green": 0.125, "yellow-blue": 0.1875}
    assert len(centre) == 15
    assert centre == pytest.approx(dict.fromkeys(names, -0.5) | expected, abs=1e-6)


def test_colour_moments_are_those_of_each_quarter():
    image = picture(1, (21, 21), 1)
    (found,) = vectors_of(image, GREY, features=["colour"], sizes=[12], step=21)
    quarters = np.array([image[y : y + 6, x : x + 6] / 255 for y in (4, 10) for x in (4, 10)])
    np.testing.assert_allclose(found, [*quarters.mean((1, 2, 3)), *quarters.std((1, 2, 3))], 1e-5)


def test_opponent_sift_sees_an_edge_that_grey_sift_cannot():
    image = np.full((33, 33, 3), 100, np.uint8)
    image[:, :16, 0] = image[:, 16:, 1] = 200
    (found,) = vectors_of(image, features=["opponent-sift"], step=33)
    grey, red_green, _ = np.square(found).reshape(3, 16, 8).sum(axis=1)
    assert not grey.any()
    assert red_green[4] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("feature", FEATURES)
def test_tiling_changes_no_vector(feature, monkeypatch):
    image = picture(2, (90, 101))
    settings = {"features": [feature], "sizes": [8, 24], "scales": [0, 9], "step": 5}
    whole = vectors_of(image, **settings)
    monkeypatch.setattr(local, "_TILE_SIDE", 32)
    monkeypatch.setattr(local, "_BLOCK_POINTS", 7)
    np.testing.assert_allclose(vectors_of(image, **settings) ** 2, whole**2, atol=1e-3)
    assert whole.shape[1] == LocalFeatures(**settings).widths(COLOUR)[feature]


@pytest.mark.parametrize("feature", FEATURES)
def test_bit_depth_changes_no_vector(feature):
    image = picture(3)
    expected = vectors_of(image, features=[feature])
    for same in (image.astype(np.uint16) * 257, image.astype(np.float32) / 255):
        np.testing.assert_allclose(vectors_of(same, features=[feature]), expected, atol=1e-6)


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (3, 2), (257, 1)])
def test_any_size_gives_finite_vectors(shape):
    vectors = vectors_of(picture(0, shape), features=FEATURES)
    assert len(vectors)
    assert np.isfinite(vectors).all()


def test_features_that_cannot_apply_are_refused():
    with pytest.raises(InputError, match="needs colour"):
        LocalFeatures(features=["opponent-sift"]).chosen(GREY)
    with pytest.raises(InputError, match="has 2 channels"):
        LocalFeatures(features=["sift"]).chosen(Schema(kind="image", channels=("a", "b")))
    with pytest.raises(InputError, match="limit"):
        LocalFeatures().chosen(Schema(kind="image", channels=tuple(map(str, range(5000)))))


def test_a_pyramid_pools_each_cell_and_weighs_layers_alike():
    image = picture(0, (12, 8), 1)
    blocks = LocalFeatures(features=["channels"]).blocks(image, GREY)
    pools = pool_cells(blocks, (1, (3, 2)), lambda: Mean(np.mean))
    expected = [image.mean(), *image.reshape(3, 4, 2, 4).mean(axis=(1, 3)).ravel()]
    np.testing.assert_allclose([pool.result() * 255 for pool in pools], expected, rtol=1e-5)
    np.testing.assert_allclose(cell_weights((1, (3, 2))) ** 2, [1 / 2] + [1 / 12] * 6)
