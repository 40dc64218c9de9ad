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


@pytest.mark.parametrize(("rows", "length"), [(1, 9), (2, 1), (5, 2100), (12, 50), (700, 3)])
@pytest.mark.parametrize("columns", [1, 7, None])
def test_every_way_of_multiplying_agrees_with_scipy(rows, length, columns):
    random = np.random.default_rng(0)
    left, right = (random.normal(size=(1, n or 1, length)).astype("f4") for n in (rows, columns))
    ours = Points.of(left)
    theirs = Points.of(right, ours.origin) if columns else ours
    expected = cdist(left[0], (right if columns else left)[0], "sqeuclidean")
    np.testing.assert_allclose(
        squared_distances(ours, theirs)[0, :, 0], expected, atol=1e-5 * length
    )
