from itertools import combinations_with_replacement

import numpy as np
import pytest
import tensor_reference
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from dasksice.numerics.outer_powers import (
    mean_outer_power,
    pack,
    packed_indices,
    packed_length,
    unpack,
)

DIMENSIONS, ORDERS = st.integers(1, 9), st.integers(1, 5)


@given(DIMENSIONS, ORDERS, st.sampled_from([1, 7, 8, 9, 256, 600]))
def test_dot_products_equal_the_double_sum_of_equation_9(dimension, order, count):
    random = np.random.default_rng(count)
    ours, theirs = random.normal(size=(count, dimension)), random.normal(size=(13, dimension))
    product = mean_outer_power(ours, order) @ mean_outer_power(theirs, order)
    assert product == pytest.approx(np.mean((ours @ theirs.T) ** order), rel=1e-10)


@given(DIMENSIONS, ORDERS)
def test_every_unique_entry_is_kept_once(dimension, order):
    expected = list(combinations_with_replacement(range(dimension), order))
    assert sorted(map(tuple, packed_indices(dimension, order).T)) == expected
    assert packed_length(dimension, order) == len(expected)


@pytest.mark.parametrize("order", [2, 3, 4])
def test_a_stack_unpacks_to_the_full_tensors(order):
    vectors = np.random.default_rng(0).normal(size=(2, 3, 20, 5)).astype(np.float32)
    full = unpack(mean_outer_power(vectors, order), 5, order)
    for index in np.ndindex(2, 3):
        expected = tensor_reference.mean_outer_power(vectors[index].astype(np.float64), order)
        assert_allclose(full[index], expected, atol=1e-12)


@given(DIMENSIONS, st.integers(1, 4))
def test_packing_keeps_the_symmetric_part(dimension, order):
    tensor = np.random.default_rng(0).normal(size=(dimension,) * order)
    expected = tensor_reference.symmetrised(tensor)
    assert_allclose(unpack(pack(tensor, order), dimension, order), expected, atol=1e-12)
