"""Recordings in time: an even sample rate, windows between the gaps, and a label for each."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dasksice.errors import InputError
from dasksice.readers.limits import check_shape
from dasksice.settings.data import Windows, seconds

REPEATED = "frames with a repeated time stamp dropped"
GAPS = "gaps in time"
BRIDGED = "gaps in time interpolated"
SHORT = "stretches shorter than a window dropped"

# In sample periods: two lost samples in a row are bridged, and three are a gap.
_GAP = 3.5
# A share of a sample period that is put down to rounding.
_SLACK = 1e-3
_MOST_STRETCH = 20
_UNIT_HINT = "if the stamps are not in seconds, set `time_unit`"


@dataclass(frozen=True)
class Cut:
    """Evenly sampled frames, the source frame nearest to each, and the windows over them."""

    frames: np.ndarray
    sources: np.ndarray
    starts: np.ndarray
    length: int
    start_times: np.ndarray
    end_times: np.ndarray


def distinct_times(times: np.ndarray, counts: Counter[str]) -> np.ndarray:
    """The positions of the frames to keep: the first with each time stamp."""
    steps = np.diff(times)
    if not np.isfinite(times).all():
        raise InputError(f"frame {np.isfinite(times).argmin() + 1} has no time stamp")
    if (steps < 0).any():
        raise InputError(f"time goes backwards at frame {(steps < 0).argmax() + 2}")
    kept = np.flatnonzero(np.r_[True, steps > 0])
    if 2 * len(kept) < len(times):
        raise InputError(
            "most time stamps repeat, so they are too coarse to resample from; "
            "ignore that column and give the `rate`"
        )
    counts[REPEATED] += len(times) - len(kept)
    return kept


def sample_period(times: np.ndarray) -> float:
    """The mean step between two or more distinct time stamps, leaving out lost samples."""
    steps = np.diff(times)
    usual = np.median(steps)
    # Stamps rounded to a coarse unit alternate between two steps, so the median alone is biased.
    return float(steps[steps < 1.75 * usual].mean())


def resampled(frames: np.ndarray, times: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frames at `rate` from the first time stamp on, and the source frame nearest to each."""
    if len(times) == 1:
        return frames, np.zeros(1, int)
    ticks = (times - times[0]) * rate
    count = int(ticks[-1] + _SLACK) + 1
    if count > _MOST_STRETCH * len(times):
        raise InputError(
            f"{len(times):,} frames span {times[-1] - times[0]:g} s, too few to resample at "
            f"{rate:g} a second; {_UNIT_HINT}"
        )
    check_shape(f"at {rate:g} samples a second", (count, frames.shape[1]))
    grid = np.arange(count)
    if count == len(ticks) and np.abs(ticks - grid).max() < _SLACK:
        return frames, grid
    if (width := 1 / sample_period(ticks)) >= 1.5:
        from scipy.ndimage import convolve1d

        # Averaging over each new period keeps fast vibration from aliasing into slow motion.
        reach = min(int(width / 2 + 0.5), len(frames))
        weights = np.clip(width / 2 + 0.5 - np.abs(np.arange(-reach, reach + 1)), 0, 1)
        frames = convolve1d(frames, weights / weights.sum(), axis=0, mode="nearest")
    places = np.interp(grid, ticks, np.arange(len(ticks)))
    before = np.minimum(places.astype(int), len(ticks) - 2)
    share = (places - before)[:, None]
    even = frames[before] + share * (frames[before + 1] - frames[before])
    return even, places.round().astype(int)


def cut(
    frames: np.ndarray,
    times: np.ndarray,
    rate: float | None,
    windows: Windows,
    counts: Counter[str],
) -> Cut | None:
    """Windows within each stretch between gaps, if any fit. With no `rate`, times count frames."""
    length = _frames(windows.length, rate)
    if length < 2:
        at = f" at {rate:g} samples a second; {_UNIT_HINT}" if rate else ""
        raise InputError(f"a window of {windows.length} has under two frames{at}")
    step = _frames(windows.step, rate) if windows.step else max(length // 2, 1)
    longest = _longest_step(times, rate, windows)
    rate = rate or 1.0
    pieces, filled = [], 0
    for first, stop in _stretches(times, longest, counts):
        even, sources = resampled(frames[first:stop], times[first:stop], rate)
        starts = np.arange(0, len(even) - length + 1, step)
        if len(starts):
            pieces.append((even, first + sources, filled + starts, times[first] + starts / rate))
            filled += len(even)
        else:
            counts[SHORT] += 1
    if not pieces:
        return None
    even, sources, starts, begins = (np.concatenate(part) for part in zip(*pieces, strict=True))
    return Cut(even, sources, starts, length, begins.round(6), (begins + length / rate).round(6))


def count_gaps(times: np.ndarray, counts: Counter[str]) -> None:
    """Tally the gaps of a sequence that is resampled whole."""
    if len(times) > 1:
        counts[BRIDGED] += int((np.diff(times) > _GAP * sample_period(times)).sum())


def prevailing(texts: np.ndarray, windows: Cut, purity: float) -> np.ndarray:
    """For each window, the text that at least `purity` of its frames have, or else ""."""
    names, codes = np.unique(texts, return_inverse=True)
    codes = codes[windows.sources]
    chosen = np.full(len(windows.starts), "", object)
    for number, start in enumerate(windows.starts.tolist()):
        # A value that more than half of the frames have is their median.
        inside = np.sort(codes[start : start + windows.length])
        middle = inside[windows.length // 2]
        if np.count_nonzero(inside == middle) >= purity * windows.length - 1e-9:
            chosen[number] = str(names[middle])
    return chosen


def _frames(span: int | str, rate: float | None) -> int:
    return span if isinstance(span, int) else max(round(seconds(span) * _required(rate)), 1)


def _required(rate: float | None) -> float:
    if rate is None:
        raise InputError("windows in seconds need a time column, or the `rate` of the samples")
    return rate


def _longest_step(times: np.ndarray, rate: float | None, windows: Windows) -> float:
    if isinstance(windows.gap, str):
        return (seconds(windows.gap) * _required(rate) + _SLACK) / _required(rate)
    if windows.gap:
        return (windows.gap + _SLACK) / (rate or 1)
    # The recording's own pace counts too, so that a slower device is not all gaps.
    own = sample_period(times) if rate and len(times) > 1 else 0
    return _GAP * max(1 / (rate or 1), own)


def _stretches(
    times: np.ndarray, longest: float, counts: Counter[str]
) -> Iterator[tuple[int, int]]:
    breaks = (np.flatnonzero(np.diff(times) > longest) + 1).tolist()
    counts[GAPS] += len(breaks)
    return zip([0, *breaks], [*breaks, len(times)], strict=True)
