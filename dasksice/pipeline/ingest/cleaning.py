"""The one policy for holes in a series. Whatever it drops or fills, it counts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from dasksice.errors import InputError
from dasksice.features.keypoints import filled
from dasksice.features.skeletons import Skeleton

# Far above any measurement, and below the fill values of netCDF and of float32 files.
MAX_MAGNITUDE = 1e30

EMPTY_FRAMES = "empty frames dropped"
NOBODY = "sequences with no skeleton in any frame, kept as one frame of zeros"
INTERPOLATED = "missing values interpolated"
MISSED_JOINTS = "missed joints interpolated"
UNSEEN_JOINTS = "joints never seen in a sequence, placed at a neighbour"
UNSEEN_CHANNELS = "channels with no value in a sequence, set to zero"
CONSTANT = "sequences with constant channels, kept"
ONE_FRAME = "one-frame sequences, kept"
KEPT = (NOBODY, CONSTANT, ONE_FRAME)


def without_codes(values: np.ndarray, codes: Sequence[float], scale: float) -> np.ndarray:
    """The values, with NaN in place of the `codes` for a missing one, times `scale`."""
    if not codes:
        return values
    # A code such as -999.9 is another number once it has been through float32.
    exact = np.array(codes, values.dtype if values.dtype.kind == "f" else np.float64) * scale
    return np.where(np.isin(values, exact), np.nan, values)


def clean(
    values: np.ndarray, skeleton: Skeleton | None, counts: Counter[str]
) -> tuple[np.ndarray, np.ndarray | None]:
    """A finite float64 (frames, channels) array, and which frames it kept (None for all).

    NaN and infinity are missing values. The input is left as it was.
    """
    frames = values.astype(np.float64, order="C")
    kept = None
    in_range = frames.min() >= -MAX_MAGNITUDE and frames.max() <= MAX_MAGNITUDE
    if not in_range or (skeleton and not frames.all()):
        frames, kept = _repair(frames, skeleton, counts)
    if len(frames) == 1:
        counts[ONE_FRAME] += 1
    elif (still := frames[0] == frames[-1]).any():
        counts[CONSTANT] += bool((frames[:, still] == frames[0, still]).all(axis=0).any())
    return frames, kept


def check_image(values: np.ndarray) -> np.ndarray:
    """An image as (height, width, channels), in its own dtype."""
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise InputError("the image has pixels that are NaN or infinite")
    if values.ndim not in (2, 3):
        raise InputError(f"expected (height, width, channels), found shape {values.shape}")
    if values.dtype.kind in "fb":
        values = values.astype(np.float32, copy=False)
    elif values.dtype not in (np.uint8, np.uint16):
        if values.min() < 0 or values.max() > 255:
            raise InputError(f"{values.dtype} pixels must be 0 to 255; or give uint16 or floats")
        values = values.astype(np.uint8)
    return values if values.ndim == 3 else values[..., None]


def _repair(
    frames: np.ndarray, skeleton: Skeleton | None, counts: Counter[str]
) -> tuple[np.ndarray, np.ndarray | None]:
    frames[np.isinf(frames)] = np.nan
    if (huge := np.abs(frames) > MAX_MAGNITUDE).any():
        frame, channel = np.argwhere(huge)[0]
        raise InputError(
            f"{frames[frame, channel]} (frame {frame + 1}, channel {channel + 1}) is past the "
            f"limit of {MAX_MAGNITUDE:g}; if it marks a missing value, list it in `missing`"
        )
    blank = np.isnan(frames) | (frames == 0) if skeleton else np.isnan(frames)
    kept = np.flatnonzero(~blank.all(axis=1))
    if not len(kept):
        if not skeleton:
            raise InputError("every value is missing")
        counts[NOBODY] += 1
        return np.zeros_like(frames[:1]), np.zeros(1, int)
    dropped = len(frames) - len(kept)
    counts[EMPTY_FRAMES] += dropped
    frames = frames[kept]
    if (unseen := np.isnan(frames).all(axis=0)).any():
        if skeleton:  # An unseen joint can be placed, but not an unseen axis.
            axes = unseen.reshape(-1, skeleton.dimensions).all(axis=0)
            unseen = np.tile(axes, len(skeleton.joints))
        counts[UNSEEN_CHANNELS] += int(unseen.sum())
        frames[:, unseen] = 0
    if skeleton:
        frames = _with_all_joints(frames, skeleton, counts)
    else:
        counts[INTERPOLATED] += _interpolate(frames, kept)
    return frames, kept if dropped else None


def _with_all_joints(frames: np.ndarray, skeleton: Skeleton, counts: Counter[str]) -> np.ndarray:
    joints = frames.reshape(len(frames), -1, skeleton.dimensions)
    missed = np.isnan(joints).any(axis=2)
    if skeleton.dimensions == 2:
        # Pose estimators write (0, 0) for a missed joint. In centred data, one joint is always so.
        at_origin = ~joints.any(axis=2)
        missed |= at_origin & ~(at_origin.all(axis=0) & (joints < 0).any())
    if missed.all():
        raise InputError("no joint has all of its coordinates in any frame")
    joints[missed] = np.nan
    unseen = missed.all(axis=0)
    counts[MISSED_JOINTS] += int(missed[:, ~unseen].sum())
    counts[UNSEEN_JOINTS] += int(unseen.sum())
    joints = filled(joints)
    if unseen.any():
        _place_unseen(joints, ~unseen, skeleton)
    return joints.reshape(frames.shape)


def _place_unseen(joints: np.ndarray, seen: np.ndarray, skeleton: Skeleton) -> None:
    """Put a joint that has no position on the nearest one along the bones, or else mid-body."""
    joints[:, ~seen] = joints[:, seen].mean(axis=1, keepdims=True)
    bones = [skeleton.indices(bone) for bone in skeleton.bones]
    bones += [bone[::-1] for bone in bones]
    while reached := {end: start for start, end in bones if seen[start] and not seen[end]}:
        joints[:, list(reached)] = joints[:, list(reached.values())]
        seen[list(reached)] = True


def _interpolate(frames: np.ndarray, positions: np.ndarray) -> int:
    """Fill each channel's holes along a line, and its ends with the nearest value."""
    holes = np.isnan(frames)
    for channel in np.flatnonzero(holes.any(axis=0)):
        hole, column = holes[:, channel], frames[:, channel]
        column[hole] = np.interp(positions[hole], positions[~hole], column[~hole])
    return int(holes.sum())
