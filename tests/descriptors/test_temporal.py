import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from series import actions, body, described, sensors, walks

from dasksice.descriptors.covariance import Covariance
from dasksice.descriptors.temporal import Temporal, windows


@given(st.integers(1, 200), st.integers(1, 5))
def test_windows_are_never_empty_and_weigh_one_in_all(frames, depth):
    found = windows(frames, depth)
    assert all(0 <= window.start < window.stop <= frames for window, _ in found)
    assert sum(weight**2 for _, weight in found) == pytest.approx(1)


def test_windows_join_along_the_length():
    (walk,), schema = walks(1, 3), sensors(3)
    inner = Covariance(scale="shared")
    whole, *halves = described(inner, [walk, walk[:20], walk[10:30], walk[20:]], schema)
    expected = np.hstack([whole / np.sqrt(2), *np.divide(halves, np.sqrt(6))])
    found = described(Temporal(of=inner, depth=2), [walk], schema)[0]
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    "inner",
    [
        {"kind": "sice", "levels": 2, "prepare": {"smooth": 1, "face": True, "joints": "key"}},
        {"kind": "covariance", "baseline": True, "prepare": {"joints": "key", "distances": True}},
        {"kind": "sck", "prepare": {"joints": [7]}},
        {"kind": "alignment", "references": 4, "samples": 8},
    ],
)
def test_any_descriptor_can_be_wrapped(inner):
    clips = actions(3)
    wrapped = Temporal(of=inner, depth=2)
    alone = described(wrapped.of, clips, body())
    first_window = described(wrapped, clips, body())[..., : alone.shape[-1]]
    np.testing.assert_allclose(first_window * np.sqrt(2), alone, atol=1e-4)
    assert wrapped.kernel == wrapped.of.kernel
