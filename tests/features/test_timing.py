import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d
from series import walks

from dasksice.features.timing import progress, resampled, shifted, smoothed, velocity

(WALK,) = walks(1, 3)


def test_shifting_holds_the_ends():
    frames = np.arange(4.0)[:, None]
    assert shifted(frames, 2).ravel().tolist() == [0, 0, 0, 1]
    assert shifted(frames, -9).ravel().tolist() == [3, 3, 3, 3]


@pytest.mark.parametrize("sigma", [0.7, 2, 30])
def test_smoothing_agrees_with_scipy(sigma):
    expected = gaussian_filter1d(WALK, sigma, axis=0, mode="nearest", truncate=3)
    np.testing.assert_allclose(smoothed(WALK, sigma), expected, atol=1e-12)


def test_stretching_interpolates_and_shrinking_averages():
    expected = np.interp(np.linspace(0, 39, 97), np.arange(40), WALK[:, 0])
    np.testing.assert_allclose(resampled(WALK, 97)[:, 0], expected, atol=1e-12)
    np.testing.assert_allclose(resampled(WALK, 8), WALK.reshape(8, 5, 3).mean(axis=1), atol=1e-12)


@given(st.integers(1, 60), st.integers(1, 60))
def test_a_constant_channel_stays_exactly_constant(frames, length):
    constant = np.full((frames, 1), 1e9 / 7)
    assert (resampled(smoothed(constant, 1.5), length) == 1e9 / 7).all()


def test_velocity_is_the_slope_at_any_lag():
    np.testing.assert_allclose(velocity(WALK)[1:-1], np.gradient(WALK, axis=0)[1:-1])
    line = np.arange(20.0)[:, None] * [3, 4]
    np.testing.assert_allclose(velocity(line, lag=4)[10], [3, 4])


def test_speed_power_keeps_directions_and_stillness():
    frames = np.minimum(np.arange(9.0), 4)[:, None] * [15, 20]
    compressed = velocity(frames, speed_power=0.5)
    np.testing.assert_allclose(compressed[2], [3, 4])
    assert not compressed[6:].any()


def test_full_pace_ignores_a_pause():
    paused = np.concatenate([WALK, np.tile(WALK[-1], (100, 1))])
    np.testing.assert_allclose(progress(paused, 1)[:40], progress(WALK, 1))


def test_time_goes_by_the_clock_at_no_pace_or_with_no_movement():
    np.testing.assert_allclose(progress(WALK[:4], 0), [0.125, 0.375, 0.625, 0.875])
    np.testing.assert_allclose(progress(np.ones((2, 3)), 1), [0.25, 0.75])
