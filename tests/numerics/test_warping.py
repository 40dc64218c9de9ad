from functools import cache

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dasksice.numerics.warping import stacked, warping_distances


def by_recursion(one, other):
    @cache
    def best(i, j):
        if min(i, j) < 0:
            return 0 if i == j else np.inf
        cost = np.square(one[i] - other[j]).sum()
        return cost + min(best(i - 1, j - 1) + cost, best(i - 1, j), best(i, j - 1))

    return best(len(one) - 1, len(other) - 1) / (len(one) + len(other))


@given(st.integers(1, 7), st.integers(1, 7), st.sampled_from([1, 3, 70]))
def test_distances_follow_the_definition(frames, reference_frames, count):
    random = np.random.default_rng([frames, reference_frames, count])
    clip = random.standard_normal((frames, 2))
    references = random.standard_normal((count, reference_frames, 2))
    expected = [by_recursion(clip, reference) for reference in references]
    found = warping_distances(clip, stacked(references))[:count]
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_holding_frames_costs_nothing():
    clip = np.random.default_rng(0).standard_normal((5, 3))
    slowed = clip.repeat([1, 4, 1, 2, 3], axis=0)
    assert abs(warping_distances(slowed, stacked(clip[None]))[0]) < 1e-5
