import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dasksice.numerics.distances import Points, squared_distances


@pytest.mark.parametrize("offset", [0, 1000])
def test_distances_match_scipy_however_far_the_points_are_from_zero(offset):
    random = np.random.default_rng(0)
    left = (offset + random.normal(size=(3, 7, 50))).astype(np.float32)
    right = (offset + random.normal(size=(2, 5, 50))).astype(np.float32)
    untouched = left.copy()
    ours = Points.of(left)
    distances = squared_distances(ours, Points.of(right, ours.origin))
    expected = cdist(left.reshape(-1, 50), right.reshape(-1, 50), "sqeuclidean")
    np.testing.assert_allclose(distances, expected.reshape(3, 7, 2, 5), rtol=1e-5)
    np.testing.assert_array_equal(left, untouched)
