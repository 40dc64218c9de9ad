import numpy as np
import pytest
import tensor_reference
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import fractional_matrix_power

from dasksice.numerics import power_normalisation
from dasksice.numerics.outer_powers import mean_outer_power, unpack
from dasksice.numerics.pivots import pivot_map
from dasksice.numerics.power_normalisation import (
    hosvd_power,
    packed_entry_power,
    packed_hosvd_power,
    signed_power,
    slice_power,
)
from dasksice.numerics.small_eigh import eigenvectors

POWERS = st.floats(0.2, 1)


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_the_power_keeps_signs_and_is_linear_below_the_floor():
    powers = signed_power(np.array([100, -4, 0, 0.25, -0.5]), 0.5, floor=0.01)
    assert_allclose(powers, [10, -2, 0, 0.25, -0.5])


def test_zero_tensors_stay_zero():
    zeros = np.zeros((8, 4, 4, 4))
    assert_allclose(slice_power(zeros, 0.2), 0, atol=1e-30)
    assert not hosvd_power(zeros, 3, 0.2).any()


def test_slices_are_raised_as_matrices():
    tensor = tensor_reference.mean_outer_power(np.abs(normal(50, 6)), 3)
    expected = [fractional_matrix_power(matrix, 0.36) for matrix in tensor]
    assert_allclose(slice_power(tensor, 0.36), expected, atol=1e-12)


@given(st.sampled_from([(5, 5), (15, 6, 6), (3, 4, 5), (4, 3, 2, 3)]), st.integers(1, 9), POWERS)
def test_hosvd_agrees_with_tensorly(shape, count, power):
    tensors = normal(count, *shape)
    expected = [tensor_reference.hosvd_power(tensor, power) for tensor in tensors]
    assert_allclose(hosvd_power(tensors, len(shape), power), expected, atol=1e-7)


@given(st.integers(2, 7), st.integers(2, 4), POWERS)
@example(dimension=45, order=3, power=0.5)
def test_packed_tensors_go_through_equations_14_to_17(dimension, order, power):
    vectors = normal(60, dimension)
    packed = packed_hosvd_power(mean_outer_power(vectors, order), dimension, order, power)
    ours = unpack(packed_entry_power(packed, dimension, order, 0.7), dimension, order)
    full = tensor_reference.hosvd_power(tensor_reference.mean_outer_power(vectors, order), power)
    assert_allclose(ours, tensor_reference.entry_power(full, 0.7), atol=1e-7)


def test_hosvd_ignores_the_signs_and_order_of_its_factors(monkeypatch):
    def both():
        packed = packed_hosvd_power(mean_outer_power(normal(30, 6), 3), 6, 3, 0.4)
        return np.append(packed, hosvd_power(normal(5, 7, 4, 3), 3, 0.4))

    def scrambled(stack):
        signs = random.choice([-1, 1], (*stack.shape[:2], 1))
        return signs * random.permutation(eigenvectors(stack), axis=1)

    random, expected = np.random.default_rng(1), both()
    monkeypatch.setattr(power_normalisation, "eigenvectors", scrambled)
    assert_allclose(both(), expected, atol=1e-11)


@pytest.mark.parametrize("count", [2, 10, 600])
@pytest.mark.parametrize(
    "normalise",
    [
        lambda packed: slice_power(unpack(packed, 18, 3), 0.2),
        lambda packed: packed_hosvd_power(packed, 18, 3, 0.36),
    ],
    ids=["slices", "hosvd"],
)
def test_the_order_of_summation_is_lost_on_nearly_singular_tensors(normalise, count):
    vectors = pivot_map(0.05 * normal(count, 3), 6, 0.6).reshape(count, -1)
    shuffled = np.random.default_rng(1).permutation(vectors)[::-1]
    one, other = (normalise(mean_outer_power(each, 3)) for each in (vectors, shuffled))
    assert np.linalg.norm(one - other) < 1e-6 * np.linalg.norm(one)
