import tracemalloc

import numpy as np
import pytest
from pictures import COLOUR, GREY, picture
from scipy.linalg import fractional_matrix_power, logm
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.covariance import graphical_lasso
from sklearn.decomposition import SparseCoder

from dasksice.descriptors import DESCRIPTORS
from dasksice.errors import InputError
from dasksice.features import local
from dasksice.features.embedding import standard_scores
from dasksice.features.schema import Schema
from dasksice.numerics.dictionaries import unit_rows
from dasksice.numerics.outer_powers import pack, unpack
from dasksice.numerics.pivots import pivot_map
from dasksice.numerics.spd import vectorise

PICTURES = [picture(seed) for seed in range(9)]
VOCABULARY = {"atoms": 12, "components": 6, "samples": 400, "local": {"step": 8, "sizes": [8]}}
SMALL_TENSOR = {"pivots": 2, "local": {"radius": 1, "step": 2}}
SMALL = {
    "region-covariance": {},
    "sice": {"levels": 3},
    "tosst": SMALL_TENSOR,
    "tensor-sparse-coding": {"of": {"local": {"radius": 1}}, "atoms": 24, "patch": 36},
    "tensor-pooling": {"components": 6, "local": VOCABULARY["local"]},
    "bag-of-words": VOCABULARY,
    "fisher-vector": VOCABULARY | {"atoms": 3},
    "vlat": VOCABULARY | {"atoms": 3},
}
every_kind = pytest.mark.parametrize("kind", SMALL)


def trained(kind, pictures=PICTURES, schema=COLOUR, **settings):
    descriptor = DESCRIPTORS[kind].parse(SMALL[kind] | settings)
    return descriptor, descriptor.fit(pictures, schema)


def signature(descriptor, fitted, image=PICTURES[0], schema=COLOUR):
    vectors = descriptor.transform(image, schema, fitted).vectors
    assert (vectors.shape, vectors.dtype) == (descriptor.shape(schema), np.float32)
    return vectors[-1]


def scores(features, embedding, image=PICTURES[0]):
    vectors = np.concatenate([block.vectors for block in features.blocks(image, COLOUR)])
    return standard_scores(vectors, embedding).astype(float)


def coded(descriptor, fitted, image=PICTURES[0]):
    """The embedded features, and their sparse codes by scikit-learn."""
    embedding = {key: fitted[f"joined_{key}"] for key in ("offset", "projection")}
    vectors = unit_rows(scores(descriptor.local, embedding, image))
    settings = {"transform_alpha": descriptor.penalty, "positive_code": True}
    coder = SparseCoder(
        fitted["joined_atoms"].astype(float), transform_algorithm="lasso_lars", **settings
    )
    return vectors, coder.transform(vectors)


def signed_root(values):
    return np.sign(values) * np.sqrt(np.abs(values))


def assert_parallel(found, expected, atol=1e-4):
    np.testing.assert_allclose(found, unit_rows(np.ravel(expected)), atol=atol)


@every_kind
def test_unseen_pictures_lie_nearest_their_own_class(kind):
    descriptor, fitted = trained(kind, **({"pooling": "average"} if kind == "bag-of-words" else {}))
    rows = np.array(
        [signature(descriptor, fitted, picture(seed, (80, 80))) for seed in range(9, 18)]
    )
    np.testing.assert_array_equal(cdist(rows[3:], rows[:3]).argmin(axis=1), np.arange(6) % 3)


@every_kind
def test_what_is_learned_does_not_depend_on_the_order_of_rows(kind):
    forwards, backwards = trained(kind)[1], trained(kind, PICTURES[::-1])[1]
    assert forwards.keys() == backwards.keys()
    for name, array in forwards.items():
        np.testing.assert_array_equal(array, backwards[name])


@every_kind
def test_flat_and_tiny_pictures_give_finite_signatures_over_a_pyramid(kind):
    descriptor, fitted = trained(
        kind, [one[..., :1] for one in PICTURES], GREY, pyramid=[1, [3, 2]]
    )
    for image in (np.zeros((20, 20, 1), np.uint8), picture(0, (1, 1), 1), picture(0, (2, 70), 1)):
        assert np.isfinite(signature(descriptor, fitted, image, GREY)).all()


@every_kind
@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
def test_training_pictures_may_all_be_flat(kind):
    assert np.isfinite(signature(*trained(kind, [np.full((40, 40, 3), 7, np.uint8)] * 3))).all()


@pytest.mark.parametrize("kind", ["tosst", "bag-of-words", "region-covariance"])
def test_memory_does_not_grow_with_the_pixels(kind, monkeypatch):
    monkeypatch.setattr(local, "_TILE_SIDE", 96)
    descriptor, fitted = trained(kind)
    signature(descriptor, fitted)  # Compiling would count towards the first peak.
    peaks = []
    for side in (288, 576):
        image = np.resize(PICTURES[0], (side, side, 3))
        tracemalloc.start()
        signature(descriptor, fitted, image)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("residual", [0, 0.5])
def test_bag_of_words_dot_products_equal_the_direct_kernel_sum(order, residual):
    descriptor, fitted = trained("bag-of-words", order=order, pooling="average", residual=residual)
    sets = []
    for image in PICTURES[:2]:
        vectors, codes = coded(descriptor, fitted, image)
        sets.append(np.hstack([codes, residual * (vectors - codes @ fitted["joined_atoms"])]))
    kernel = np.array([[np.mean((one @ other.T) ** order) for one in sets] for other in sets])
    first, second = (signature(descriptor, fitted, image) for image in PICTURES[:2])
    assert first @ second == pytest.approx(
        kernel[0, 1] / np.sqrt(kernel[0, 0] * kernel[1, 1]), 1e-3
    )


@pytest.mark.parametrize(
    ("settings", "operator"),
    [
        ({"pooling": "max"}, lambda sizes: sizes[-1]),
        ({"pooling": "gamma", "power": 0.7}, lambda sizes: sizes.mean(0) ** 0.7),
        ({"pooling": "maxexp"}, lambda sizes: 1 - (1 - sizes.mean(0)) ** len(sizes)),
        ({"pooling": "axmin", "saturation": 40}, lambda sizes: np.minimum(40 * sizes.mean(0), 1)),
        ({"pooling": "axmin", "largest": 5}, lambda sizes: np.minimum(sizes[-5:].sum(0), 1)),
    ],
)
def test_each_operator_pools_the_two_signs_apart(settings, operator):
    descriptor, fitted = trained("bag-of-words", residual=1, **settings)
    vectors, codes = coded(descriptor, fitted)
    codes = np.hstack([codes, vectors - codes @ fitted["joined_atoms"]])
    products = codes[:, :, None] * codes[:, None, :]
    positive, negative = (operator(np.sort(np.maximum(s * products, 0), axis=0)) for s in (1, -1))
    assert_parallel(signature(descriptor, fitted), pack(positive - negative, 2))


def test_eigenvalue_power_is_a_matrix_power_of_the_co_occurrences():
    descriptor, fitted = trained("bag-of-words", pooling="average", eigenvalue_power=0.5)
    _, values, axes = np.linalg.svd(coded(descriptor, fitted)[1])
    assert_parallel(signature(descriptor, fitted), pack((axes.T * values) @ axes, 2), atol=1e-3)


@pytest.mark.parametrize("coder", ["llc", "soft"])
def test_bi_modal_fusion_holds_each_modality_and_their_cross_terms(coder):
    settings = {"coder": coder, "pooling": "average", "coordinates": 0.5}
    joint = unpack(signature(*trained("bag-of-words", fusion="bi-modal", **settings)), 24, 2)
    for feature, own in (("sift", slice(12)), ("colour", slice(12, 24))):
        chosen = VOCABULARY["local"] | {"features": [feature]}
        alone = signature(*trained("bag-of-words", local=chosen, **settings))
        assert_parallel(alone, pack(joint[own, own], 2))
    # Each modality's codes sum to 1, and so do their products.
    assert joint[:12, 12:].sum() == pytest.approx(joint[:12, :12].sum(), 1e-4)


def test_coordinates_tell_where_things_are():
    maps = [np.random.default_rng(seed).random((6, 6, 4), np.float32) for seed in range(4)]
    schema = Schema(kind="image", channels=tuple("abcd"))
    for weight in (0, 2):
        model = trained("bag-of-words", maps, schema, local={}, coordinates=weight)
        upright, flipped = (signature(*model, one, schema) for one in (maps[0], maps[0][::-1]))
        assert np.allclose(upright, flipped, atol=1e-5) == (weight == 0)


def test_fisher_vectors_are_the_gradients_of_the_likelihood():
    descriptor, fitted = trained("fisher-vector", power=1)
    vectors = unit_rows(scores(descriptor.local, fitted))[:, None]
    priors, means, widths = fitted["weights_"], fitted["means_"], np.sqrt(fitted["covariances_"])
    shares = priors * norm.pdf(vectors, means, widths).prod(axis=2)
    shares /= shares.sum(axis=1, keepdims=True) * np.sqrt(priors)
    deviations = (vectors - means) / widths
    by_mean = (shares[..., None] * deviations).mean(axis=0)
    by_width = (shares[..., None] * (1 - deviations**2)).mean(axis=0) / np.sqrt(2)
    expected = np.r_[shares.mean(axis=0) - np.sqrt(priors), by_mean.ravel(), by_width.ravel()]
    assert_parallel(signature(descriptor, fitted), expected)


def test_vlat_is_each_cells_scatter_less_its_training_covariance():
    descriptor, fitted = trained("vlat")
    centres = fitted["centres"]
    by_picture = [unit_rows(scores(descriptor.local, fitted, image)) for image in PICTURES]

    def outer_products(vectors, cell):
        own = vectors[cdist(vectors, centres).argmin(axis=1) == cell] - centres[cell]
        return own[:, :, None] * own[:, None, :]

    usual = [outer_products(np.vstack(by_picture), cell).mean(axis=0) for cell in range(3)]
    excess = [(outer_products(by_picture[0], cell) - usual[cell]).sum(axis=0) for cell in range(3)]
    assert_parallel(signature(descriptor, fitted), pack(signed_root(np.array(excess)), 2))


def test_tosst_is_the_hosvd_power_of_the_pivots_third_moments():
    descriptor, fitted = trained("tosst", power=0.5)
    chosen = descriptor.for_data(COLOUR)
    responses = pivot_map(scores(chosen.local, fitted) / chosen.reach, 2, chosen.sigma)
    vectors = responses.swapaxes(1, 2).reshape(len(responses), -1)
    tensor = np.einsum("ni,nj,nk->ijk", *[vectors] * 3)
    axes = np.linalg.svd(tensor.reshape(len(tensor), -1), full_matrices=False)[0]
    core = signed_root(np.einsum("ijk,ia,jb,kc->abc", tensor, *[axes] * 3, optimize=True))
    expected = np.einsum("abc,ia,jb,kc->ijk", core, *[axes] * 3, optimize=True)
    assert_parallel(signature(descriptor, fitted), pack(expected, 3), atol=1e-3)


@pytest.mark.parametrize(("kind", "shape"), [("image", (7, 6, 10)), ("series", (42, 10))])
def test_tensor_pooling_takes_feature_maps_or_plain_sets(kind, shape):
    maps = list(np.random.default_rng(0).random((4, *shape), np.float32))
    schema = Schema(kind=kind, channels=tuple("abcdefghij"))
    descriptor, fitted = trained("tensor-pooling", maps, schema, local={})
    vectors = np.c_[standard_scores(maps[0].reshape(42, 10), fitted) / np.sqrt(6), np.ones(42)]
    expected = fractional_matrix_power(vectors.T @ vectors, 0.5)
    assert_parallel(signature(descriptor, fitted, maps[0], schema), pack(expected, 2))


def test_region_covariance_and_sice_describe_the_same_covariance():
    region, fitted = trained("region-covariance", ridges=[0.01])
    covariance = np.cov(scores(region.local, fitted).T, bias=True)
    identity = np.eye(len(region.feature_names(COLOUR)))
    expected = vectorise(logm(covariance + 0.01 * identity))
    np.testing.assert_allclose(signature(region, fitted), expected, atol=1e-4)
    sice, fitted = trained("sice", levels=1, penalties=[0.1])
    precision = graphical_lasso(covariance + 0.1 * identity, 0.1, tol=1e-6, enet_tol=1e-9)[1]
    np.testing.assert_allclose(
        sice.precisions(PICTURES[0], COLOUR, fitted)[0], precision, atol=0.01
    )
    np.testing.assert_allclose(signature(sice, fitted), vectorise(logm(precision)), atol=0.01)


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("bag-of-words", {"order": 3, "atoms": 4096}, "lower `atoms` or `order`"),
        ("bag-of-words", {"atoms": 1500, "largest": 100}, "lower `largest`"),
        ("bag-of-words", {"atoms": 1000}, "cannot learn 1,000 atoms from 270"),
        ("bag-of-words", {"fusion": "bi-modal", "local": {"features": ["sift"]}}, "two or more"),
        ("bag-of-words", {"pooling": "max", "largest": 3}, "one or the other"),
        ("bag-of-words", {"saturation": 3}, "is for"),
        ("bag-of-words", {"order": 1, "eigenvalue_power": 0.5}, "2 or 3"),
        ("tensor-sparse-coding", {"of": {"order": 2}}, "order 3"),
        ("tensor-sparse-coding", {"of": {"pivots": 20}}, "lower `samples`"),
        ("tosst", {"pivots": 32, "local": {}}, "lower `pivots`"),
        ("tosst", {"time_weight": 0.5}, "`time_weight` does not apply to image data"),
        ("sice", {"lags": [2]}, "`lags` does not apply to image data"),
    ],
)
def test_settings_that_cannot_work_are_refused(kind, settings, message):
    with pytest.raises(InputError, match=message):
        signature(*trained(kind, **settings))


@pytest.mark.parametrize("kind", ["sice", "tosst", "region-covariance"])
def test_image_settings_are_refused_for_series(kind):
    with pytest.raises(InputError, match="series"):
        DESCRIPTORS[kind](pyramid=[2]).shape(Schema(channels=("a", "b")))
