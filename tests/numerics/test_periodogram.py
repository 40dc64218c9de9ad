import numpy as np
import pytest
from scipy.signal.windows import tukey

from dasksice.numerics.periodogram import band_powers


@pytest.mark.parametrize("frames", [37, 200, 1001])
def test_band_powers_are_means_of_the_tapered_fourier_transform(frames):
    clip = np.random.default_rng(frames).standard_normal((frames, 3))
    edges = np.array([0, 0.1, 0.23, 0.37, 0.5])
    window = tukey(2 * frames + 1, 0.5)[1::2, None]
    swings, expected = (clip - np.average(clip, 0, window[:, 0])) * window, []
    for low, high in zip(edges, edges[2:], strict=False):
        waves = np.exp(-2j * np.pi * np.outer(np.linspace(low, high, 2000), np.arange(frames)))
        expected.append(np.mean(np.abs(waves @ swings) ** 2, axis=0) / (window**2).sum())
    np.testing.assert_allclose(
        band_powers(clip / 3 + 1e6, np.full(3, 3.0), edges), expected, rtol=0.03
    )
