import numpy as np
import pytest

from dasksice.numerics.outer_powers import packed_indices, packing_weights
from dasksice.numerics.pooling import Mean, Occurrences


def codes(seed, count):
    random = np.random.default_rng(seed)
    return (random.standard_normal((count, 9)) * (random.random((count, 9)) < 0.4)).astype("f4")


def pooled(vectors, order, largest=None):
    pool = Occurrences(9, order, signed=True, largest=largest)
    for block in np.array_split(vectors, 3):
        pool.add(block)
    return pool.result()


@pytest.mark.parametrize("order", [1, 2, 3])
def test_pooled_dot_products_equal_the_direct_kernel_sum(order):
    first, second = codes(0, 50), codes(1, 31)
    left, right = (
        np.subtract(*pooled(one, order)) * packing_weights(9, order) for one in (first, second)
    )
    assert left @ right == pytest.approx(np.mean((first.astype(float) @ second.T) ** order))


@pytest.mark.parametrize("order", [1, 2, 3])
@pytest.mark.parametrize("largest", [1, 4, 100])
def test_only_the_largest_values_of_each_sign_count(order, largest):
    vectors = codes(2, 40)
    products = vectors.astype(float)[:, packed_indices(9, order)].prod(axis=1)
    expected = np.sort(np.maximum([products, -products], 0), axis=1)[:, -largest:].mean(axis=1)
    np.testing.assert_allclose(pooled(vectors, order, largest), expected)


def test_an_unsigned_pool_refuses_negative_codes():
    with pytest.raises(ValueError, match="signed"):
        Occurrences(9, 2, signed=False, largest=None).add(codes(0, 5))


def test_a_mean_weighs_blocks_by_their_sizes():
    vectors, pool = codes(3, 20), Mean(lambda block: block.mean(axis=0), np.square)
    pool.add(vectors[:3])
    pool.add(vectors[3:])
    np.testing.assert_allclose(pool.result(), vectors.mean(axis=0) ** 2, atol=1e-7)
