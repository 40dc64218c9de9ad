import numpy as np
import pytest
import tensor_reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from dasksice.numerics.pivots import pivot_map, pivot_positions


@pytest.mark.parametrize(("sigma", "span"), [(0.6, (-1, 1)), (0.5, (0, 1))])
def test_six_pivots_give_the_gaussian_within_one_percent(sigma, span):
    values = np.linspace(*span, 401)
    responses = pivot_map(values, 6, sigma, span)
    gaussian = np.exp(-((values[:, None] - values) ** 2) / (2 * sigma**2))
    assert np.abs(responses @ responses.T - gaussian).max() < 0.01


@given(
    shape=st.lists(st.integers(0, 9), max_size=3),
    count=st.integers(1, 32),
    sigma=st.floats(0.05, 100),
)
def test_responses_follow_the_formula(shape, count, sigma):
    values = np.random.default_rng(0).normal(size=shape)
    expected = tensor_reference.phi(values, count, sigma)
    assert_allclose(pivot_map(values, count, sigma), expected, atol=1e-11, strict=True)


def test_strided_float32_values_are_mapped_in_float64():
    values = np.random.default_rng(0).normal(size=(7, 10)).astype(np.float32).T[::2]
    expected = tensor_reference.phi(values.astype(np.float64), 5, 0.6)
    assert_allclose(pivot_map(values, 5, 0.6), expected, atol=1e-13)


@pytest.mark.parametrize("far", [1e2, 1e6, 1e12, 1e30])
def test_far_values_saturate_at_the_end_pivots(far):
    assert_allclose(pivot_map(np.array([-far, far]), 5, 0.6), np.eye(5)[[0, -1]], atol=1e-15)


def test_too_few_pivots_still_reach_both_ends():
    assert_allclose(pivot_positions(3, 0.1, (0, 1)), [0, 0.5, 1])
