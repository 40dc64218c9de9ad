import numpy as np
import pytest
from series import described, distances, sensors, walks

from dasksice.descriptors.spectrum import Spectrum


def tone(period, frames=240, phase=0.0):
    return np.sin(2 * np.pi * np.arange(frames)[:, None] / period + phase)


def test_a_tremor_with_a_hundredth_of_the_power_counts_and_a_swings_phase_does_not():
    swings = [tone(40, phase=phase) for phase in (0, 1, 2)]
    clips = swings + [swing + 0.1 * tone(5) for swing in swings]
    apart = distances(described(Spectrum(), clips, sensors(1)))
    assert apart[:3, :3].max() < 0.1 * apart[:3, 3:].min()


def test_a_tone_fills_the_same_two_bands_however_long_the_clip():
    clips = [tone(11, frames) for frames in (50, 128, 1000)]
    # The bands' periods are 128, 64, 32, 16, 8, 4 and 2.
    for powers in described(Spectrum(bands=7), clips, sensors(1)).reshape(3, 7):
        assert list(np.flatnonzero(powers > powers.max() - 3)) == [3, 4]


def test_the_channels_units_do_not_matter():
    clips = walks(20, 3)
    converted = [clip * [1e-9, -2, 1e9] + [0, 300, 0] for clip in clips]
    np.testing.assert_allclose(
        described(Spectrum(), converted, sensors(3)),
        described(Spectrum(), clips, sensors(3)),
        atol=1e-3,
    )


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_the_shortest_clips_and_still_channels_are_described(frames):
    clips = [np.c_[np.ones(frames), np.arange(frames) * slope] for slope in (1, 2)]
    vectors = described(Spectrum(bands=256), clips, sensors(2)).reshape(2, 256, 2)
    assert np.isfinite(vectors).all()
    assert np.ptp(vectors[..., 0]) == 0
