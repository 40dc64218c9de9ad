"""Operations along the time axis of a (frames, channels) array, all linear in its length.

Each works on changes from the first frame, so a constant channel stays exactly constant and a
large offset costs no precision.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def shifted(frames: np.ndarray, lag: int) -> np.ndarray:
    """The frame `lag` steps before each one; the ends are held."""
    return frames.take(np.arange(len(frames)) - lag, axis=0, mode="clip")


def velocity(frames: np.ndarray, lag: int = 1, speed_power: float = 1) -> np.ndarray:
    """The central difference over `lag` frames each way, its length raised to `speed_power`."""
    moves = (shifted(frames, -lag) - shifted(frames, lag)) / (2 * lag)
    if speed_power == 1:
        return moves
    speeds = np.linalg.norm(moves, axis=1, keepdims=True)
    return moves * np.where(speeds > 0, speeds, 1) ** (speed_power - 1)


def progress(frames: np.ndarray, pace: float) -> np.ndarray:
    """Each frame's time in (0, 1): by the clock at `pace` 0, and by the distance moved at 1."""
    shares = np.full(len(frames), 1 / len(frames))
    if pace and (speeds := np.linalg.norm(velocity(frames), axis=1)).any():
        shares = (1 - pace) * shares + pace * speeds / speeds.sum()
    return shares.cumsum() - shares / 2


def evenly_paced(frames: np.ndarray, pace: float) -> np.ndarray:
    """As many frames, at equal steps of a blend of the distance moved and the clock."""
    distances = np.linalg.norm(np.diff(frames, axis=0), axis=1)
    if not distances.any():
        return frames
    times = np.cumsum(np.append(0, pace * distances / distances.mean() + 1 - pace))
    ticks = np.arange(len(frames))
    return _interpolated(frames, np.interp(ticks, times, ticks))


def smoothed(frames: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian moving average, `sigma` frames wide and cut at three times that."""
    reach = int(3 * sigma + 0.5)
    if reach == 0:
        return frames
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    padded = frames.take(np.arange(-reach, len(frames) + reach), axis=0, mode="clip") - frames[0]
    windows = sliding_window_view(padded, len(weights), axis=0)
    return windows @ (weights / weights.sum()) + frames[0]


def resampled(frames: np.ndarray, length: int) -> np.ndarray:
    """Stretch to `length` frames by interpolation, or shrink by averaging so nothing aliases."""
    count = len(frames)
    if count <= length:
        return _interpolated(frames, np.linspace(0, count - 1, length))
    totals = np.zeros((count + 1, frames.shape[1]))
    np.cumsum(frames - frames[0], axis=0, out=totals[1:])
    at_edges = _interpolated(totals, np.linspace(0, count, length + 1))
    return (at_edges[1:] - at_edges[:-1]) * (length / count) + frames[0]


def _interpolated(frames: np.ndarray, times: np.ndarray) -> np.ndarray:
    earlier = times.astype(np.intp)
    before, after = frames[earlier], frames.take(earlier + 1, axis=0, mode="clip")
    return before + (after - before) * (times - earlier)[:, None]
