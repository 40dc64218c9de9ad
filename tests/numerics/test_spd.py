import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag, expm, toeplitz

from dasksice import InputError
from dasksice.numerics import logarithm
from dasksice.numerics.spd import log_vectors, matrix_log, vectorise


def with_logarithm(size, condition, seed=0):
    """A positive definite matrix, and its logarithm by construction."""
    random = np.random.default_rng(seed)
    axes = np.linalg.qr(random.normal(size=(size, size)))[0]
    logs = np.log(condition) * random.permutation(np.linspace(-0.5, 0.5, size))
    return (axes * np.exp(logs)) @ axes.T, (axes * logs) @ axes.T


def error_per_channel(vector, logarithm):
    return np.linalg.norm(vector - vectorise(logarithm)) / np.sqrt(len(logarithm))


def test_dot_products_are_frobenius_products():
    halves = np.random.default_rng(0).normal(size=(2, 3, 5, 5))
    left, right = halves + halves.swapaxes(-1, -2)
    products = (vectorise(left) * vectorise(right)).sum(axis=-1)
    np.testing.assert_allclose(products, (left * right).sum(axis=(1, 2)))
    assert vectorise(left.astype(np.float32)).dtype == np.float32


def test_matrix_log_inverts_the_exponential():
    matrix = with_logarithm(9, 1e4)[0]
    np.testing.assert_allclose(expm(matrix_log(matrix)), matrix, atol=1e-11)


@given(st.integers(1, 70), st.floats(0, 3), st.integers(-12, 12), st.integers(0))
def test_fast_logarithms_are_accurate_at_any_scale(size, digits, scale, seed):
    matrix, expected = with_logarithm(size, 10**digits, seed)
    vectors, done = logarithm.packed_logarithms(matrix[None] * 10.0**scale)
    assert done.all()
    assert error_per_channel(vectors[0], expected + scale * np.log(10) * np.eye(size)) < 2e-5


@pytest.mark.parametrize("condition", np.geomspace(1e3, 1e11, 17))
def test_ill_conditioned_matrices_stay_accurate(condition):
    matrix, expected = with_logarithm(20, condition)
    error = np.linalg.norm(log_vectors(matrix) - vectorise(expected))
    assert error < 5e-5 * np.linalg.norm(expected)


def test_components_keep_their_places_and_exact_zeros():
    parts = [with_logarithm(size, 50, seed=size) for size in (1, 19, 2, 1, 5)]
    order = np.ix_(*[np.random.default_rng(0).permutation(28)] * 2)
    matrix, expected = (block_diag(*blocks)[order] for blocks in zip(*parts, strict=True))
    vector = log_vectors(matrix)
    assert error_per_channel(vector, expected) < 1e-5
    assert np.array_equal(vector != 0, vectorise(expected) != 0)


def test_a_long_chain_whose_inverse_decays_to_nothing():
    matrix = toeplitz(np.r_[1, -0.2, np.zeros(148)])
    assert error_per_channel(log_vectors(matrix), matrix_log(matrix)) < 1e-5


def test_each_level_gets_the_same_bits_alone_or_on_dirty_scratch(monkeypatch):
    stack = np.array([with_logarithm(21, condition)[0] for condition in (3, 1e9, 500, 40)])
    together = log_vectors(stack.reshape(2, 2, 21, 21))
    assert (together.shape, together.dtype) == ((2, 2, 231), np.float32)
    scratch = logarithm.scratch
    monkeypatch.setattr(logarithm, "scratch", lambda *shape: np.full_like(scratch(*shape), np.nan))
    assert np.array_equal(together.reshape(4, -1), [log_vectors(each) for each in stack])


@pytest.mark.parametrize("function", [matrix_log, log_vectors])
@pytest.mark.parametrize(
    "matrix",
    [[[1, 2], [2, 1]], [[0]], [[-1]], [[np.inf]], [[1, np.nan], [np.nan, 1]], [1], [[1, 2]]],
)
def test_refuses_what_has_no_logarithm(function, matrix):
    with pytest.raises(InputError, match="logarithm"):
        function(matrix)
