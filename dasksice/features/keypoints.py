"""From what a pose estimator or a two-person tracker gives to whole bodies in a fixed order."""

from math import prod

import numpy as np

from dasksice.errors import InputError
from dasksice.features.skeletons import Skeleton

_LARGEST = float(np.finfo(np.float32).max)


def is_tracked(skeleton: Skeleton) -> bool:
    """Whether input in this layout has to go through `whole_bodies`."""
    return skeleton.confidence or skeleton.people > 1


def whole_bodies(values: np.ndarray, skeleton: Skeleton) -> tuple[np.ndarray, dict[str, int]]:
    """The (frames, joints, dimensions) coordinates, and counts of what was filled in.

    A missed joint is interpolated in time, relative to the rest of its body; one that is never
    seen stays NaN. Of two people, the one whose limbs move more comes first, and someone alone
    fills both places. Frames that show nobody are all zeros.
    """
    points = coordinates(values, skeleton).astype(np.float64)
    bodies = points.reshape(len(points), skeleton.people, -1, skeleton.dimensions).swapaxes(0, 1)
    seen = ~np.isnan(bodies[..., 0])
    occupied, present = seen.any(axis=(0, 2)), seen.any(axis=(1, 2))
    if not occupied.any():
        return np.zeros_like(points), {}
    whole = [filled(body)[occupied] for body in bodies[present]]
    whole.sort(key=lambda body: (limb_motion(body), body.tobytes()), reverse=True)
    points = np.zeros_like(points)
    points[occupied] = np.concatenate([whole[0], whole[-1]][: skeleton.people], axis=1)
    ever_seen = seen[present].any(axis=1, keepdims=True)
    return points, {
        "missed joints interpolated": int((ever_seen & ~seen[present][:, occupied]).sum()),
        "sequences with one person of two, who fills both places": skeleton.people - len(whole),
    }


def coordinates(values: np.ndarray, skeleton: Skeleton, floor: float = 0.0) -> np.ndarray:
    """The (frames, joints, dimensions) coordinates, less any confidence, with NaN where missed.

    A joint is missed if it lies at the origin, is not finite, or has a confidence of at most
    `floor`. Frames may be flat, or have an axis of joints, or axes of people and joints.
    """
    joints, dimensions = len(skeleton.joints), skeleton.dimensions
    widths = range(dimensions, dimensions + 1 + skeleton.confidence)
    leading = [(joints,), (skeleton.people, joints // skeleton.people)]
    fitting: list[tuple[int, ...]] = [(joints * width,) for width in widths]
    fitting += [(*axes, width) for axes in leading for width in widths]
    if values.shape[1:] not in fitting:
        raise InputError(
            f"frames of shape {values.shape[1:]} do not fit the layout {skeleton.name!r}: "
            f"{joints} joints of {dimensions} coordinates"
            + (", with or without a confidence" if skeleton.confidence else "")
        )
    columns = values.reshape(len(values), joints, prod(values.shape[1:]) // joints)
    points = columns[..., :dimensions].astype(np.result_type(values, np.float32))
    seen = (abs(points) <= _LARGEST).all(axis=2) & points.any(axis=2)
    if columns.shape[2] > dimensions:
        # An estimator that gives no score for a joint has still placed it.
        seen &= ~(columns[..., dimensions] <= floor)
    elif skeleton.confidence and dimensions == 3:
        _check_depth(points[seen][:, 2], skeleton)
    points[~seen] = np.nan
    return points


def limb_motion(body: np.ndarray) -> float:
    """How much the joints of a (frames, joints, dimensions) body move about their own mean.

    This is the covariance of each frame with the next, to which a tracker's jitter adds nothing.
    """
    body = body[:, ~np.isnan(body[0, :, 0])]
    offsets = body - body.mean(axis=1, keepdims=True)
    offsets -= offsets.mean(axis=0)
    return abs(float((offsets[1:] * offsets[:-1]).sum())) / len(body)


def filled(body: np.ndarray) -> np.ndarray:
    """One person's (frames, joints, dimensions) with the gaps in each joint's track closed."""
    seen = ~np.isnan(body[..., 0])
    if seen.all():
        return body
    # Follow the body's travel, so that a hand hidden while its owner walks is not left behind.
    steps = np.nan_to_num(body[1:] - body[:-1]).sum(axis=1)
    steps /= np.maximum((seen[1:] & seen[:-1]).sum(axis=1), 1)[:, None]
    travel = np.pad(steps, ((1, 0), (0, 0))).cumsum(axis=0)
    body = body.copy()
    for joint in np.flatnonzero(seen.any(axis=0) & ~seen.all(axis=0)):
        hits, misses = np.flatnonzero(seen[:, joint]), np.flatnonzero(~seen[:, joint])
        for axis, offsets in enumerate((body[hits, joint] - travel[hits]).T):
            body[misses, joint, axis] = np.interp(misses, hits, offsets) + travel[misses, axis]
    return body


def _check_depth(depths: np.ndarray, skeleton: Skeleton) -> None:
    """Estimated depth is measured from the hips, so some of any body lies in front of them."""
    if len(depths) and depths.min() >= 0 and 0 < depths.max() <= 1:
        raise InputError(
            f"the layout {skeleton.name!r} has x, y and z, but every third value lies between 0 "
            "and 1, like a confidence; for x, y and confidence use a 2-D layout, such as "
            "'mediapipe-2d'; if they are depths, add a confidence of 1 after them"
        )
