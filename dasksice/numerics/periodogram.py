"""The power of each channel in bands of frequency, from one tapered Fourier transform."""

import numpy as np

from dasksice.numerics.jit import jit

# The share of a clip, at each end, that fades, so that its edges do not leak into every band.
_FADE = 0.25


def band_powers(frames: np.ndarray, gains: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(bands, channels): the periodogram's mean from each of the `edges` to the next but one.

    Edges are in cycles a frame. White noise has its variance, times `gains` squared, in every band.
    """
    from scipy.fft import next_fast_len, rfft

    padded = np.zeros((2 * next_fast_len(len(frames), real=True), len(gains)), np.float32)
    _taper(np.ascontiguousarray(frames), gains, padded)
    return _band_means(rfft(padded, axis=0), len(padded) * edges)


@jit
def _taper(frames: np.ndarray, gains: np.ndarray, out: np.ndarray) -> None:
    """Apply a Tukey window of unit energy, less the mean that it sees, which would leak."""
    length, first = len(frames), frames[0]
    window, mean, total, energy = np.ones(length), np.zeros(len(gains)), 0.0, 0.0
    for t in range(length):
        from_an_end = (min(t, length - 1 - t) + 0.5) / length
        if from_an_end < _FADE:
            window[t] = np.sin(np.pi / 2 * from_an_end / _FADE) ** 2
        weight, frame = window[t], frames[t]
        total, energy = total + weight, energy + weight**2
        for k in range(len(gains)):
            mean[k] += weight * (frame[k] - first[k])
    for t in range(length):
        weight, frame, row = window[t] / np.sqrt(energy), frames[t], out[t]
        for k in range(len(gains)):
            row[k] = (frame[k] - first[k] - mean[k] / total) * gains[k] * weight


@jit
def _band_means(spectrum: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """By the trapezoid rule between `edges` counted in bins, so a band may be narrower than one."""
    means = np.zeros((len(edges) - 2, spectrum.shape[1]))
    for band, mean in enumerate(means):
        low, high = edges[band], edges[band + 2]
        for step in range(int(low), min(int(high) + 1, len(spectrum) - 1)):
            share = (min(step + 1, high) - max(step, low)) / (2 * (high - low))
            for row in spectrum[step : step + 2]:
                for k in range(len(mean)):
                    mean[k] += share * (np.float64(row[k].real) ** 2 + np.float64(row[k].imag) ** 2)
    return means
