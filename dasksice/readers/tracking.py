"""Follow the bodies that a tracker saw from frame to frame, and pick out the ones that matter."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dasksice.features.keypoints import filled, limb_motion
from dasksice.features.skeletons import Skeleton, pair_of
from dasksice.readers.limits import MAX_BODIES, check_count, check_shape

# In this many frames out of sight, a body may have moved by one more of its own size.
_FRAMES_PER_SIZE = 30


@dataclass(frozen=True)
class Sightings:
    """Row `i` is a body's `points[i]` in `frames[i]`, with NaN for a missed joint.

    `ids[i]` is the tracker's name for that body, or None.
    """

    frames: np.ndarray
    ids: Sequence[Hashable]
    points: np.ndarray


def main_bodies(
    place: object, seen: Sightings, length: int, skeleton: Skeleton, people: Literal[1, 2]
) -> tuple[np.ndarray, Skeleton, dict[str, int]]:
    """The (length, joints, dimensions) of one or two `people`, their layout, and what was dropped.

    Nothing depends on the order in which a frame lists its bodies.
    """
    layout = skeleton if people == 1 else pair_of(skeleton)
    check_shape(place, (length, len(layout.joints), layout.dimensions))
    points = np.full((length, people, len(skeleton.joints), skeleton.dimensions), np.nan)
    seen = _in_order(seen)
    is_alone = len(set(seen.ids)) == 1 and np.diff(seen.frames).all()
    tracks = [list(range(len(seen.frames)))] if is_alone else _Linker(place, seen).tracks()
    kept = _chosen(tracks, seen)[:people] if len(tracks) > 1 else tracks
    for person, rows in enumerate(kept):
        points[seen.frames[rows], person] = seen.points[rows]
    points[np.isnan(points).all(axis=(1, 2, 3))] = 0
    dropped = len(seen.frames) - sum(map(len, kept))
    return points.reshape(length, -1, layout.dimensions), layout, {"extra bodies dropped": dropped}


def _in_order(seen: Sightings) -> Sightings:
    """Sort by frame and position. Ids that repeat within a frame are placeholders, not tracks."""
    order = np.lexsort((np.nansum(seen.points, axis=(1, 2)), seen.frames))
    order = order[~np.isnan(seen.points).all(axis=(1, 2))[order]]
    frames, ids = seen.frames[order], [seen.ids[row] for row in order]
    named = [pair for pair in zip(frames.tolist(), ids, strict=True) if pair[1] is not None]
    tracked = len(set(named)) == len(named)
    return Sightings(frames, ids if tracked else [None] * len(ids), seen.points[order])


def _outlines(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points with each missed joint in the middle of its body, and each body's diagonal."""
    outlines = np.where(np.isnan(points), np.nanmean(points, axis=1, keepdims=True), points)
    return outlines, np.linalg.norm(np.ptp(outlines, axis=1), axis=1)


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.linalg.norm(first - second, axis=-1).mean(axis=-1)


class _Linker:
    """A known id continues its track. Other bodies continue the nearest track that is free."""

    def __init__(self, place: object, seen: Sightings) -> None:
        self.place, self.frames, self.ids = place, seen.frames, seen.ids
        self.outlines, self.sizes = _outlines(seen.points)
        self.last_frames = dict(zip(seen.ids, seen.frames.tolist(), strict=True)) | {None: -1}
        self.by_id: dict[Hashable, list[int]] = {}
        self.all: list[list[int]] = []

    def tracks(self) -> list[list[int]]:
        """The rows of each body."""
        starts = np.flatnonzero(np.diff(self.frames)) + 1
        for rows in np.split(np.arange(len(self.frames)), starts):
            check_count(self.place, max(len(rows), len(self.all)), "bodies", MAX_BODIES)
            strangers: list[int] = []
            for row in rows.tolist():
                self.by_id.get(self.ids[row], strangers).append(row)
            matches = self._matches(strangers) if strangers else {}
            for row in strangers:
                if row not in matches:
                    self.all.append(matches.setdefault(row, []))
                matches[row].append(row)
                if self.ids[row] is not None:
                    self.by_id[self.ids[row]] = matches[row]
        return self.all

    def _matches(self, rows: list[int]) -> dict[int, list[int]]:
        from scipy.optimize import linear_sum_assignment

        frame = self.frames[rows[0]]
        free = [track for track in self.all if self.last_frames[self.ids[track[-1]]] < frame]
        if not free:
            return {}
        ends, lengths = np.array([(track[-1], len(track)) for track in free]).T
        distances = _distances(self.outlines[rows][:, None], self.outlines[ends])
        sizes = np.maximum.outer(self.sizes[rows], self.sizes[ends])
        near = distances < sizes * (1 + (frame - self.frames[ends]) / _FRAMES_PER_SIZE)
        # A brief track is handicapped, so that a momentary double does not inherit the person.
        costs = distances + sizes * (1 - lengths / lengths.max()) / 4
        costs = np.where(near, costs / (costs[near].max(initial=0) or 1), len(rows) + 1)
        pairs = zip(*linear_sum_assignment(costs), strict=True)
        return {rows[row]: free[track] for row, track in pairs if near[row, track]}


def _chosen(tracks: list[list[int]], seen: Sightings) -> list[list[int]]:
    """The main body, then those that could be acting with it, the liveliest first."""
    longest = max(map(len, tracks))

    def importance(rows: list[int]) -> tuple[bool, float]:
        return 2 * len(rows) >= longest, limb_motion(filled(seen.points[rows]))

    main, *others = sorted(tracks, key=importance, reverse=True)
    outlines, sizes = _outlines(seen.points)
    size = np.median(sizes[main])

    def is_partner(rows: list[int]) -> bool:
        _, own, mains = np.intersect1d(seen.frames[rows], seen.frames[main], return_indices=True)
        if 4 * len(own) < len(main) or 3 * np.median(sizes[rows]) < size:
            return False
        return np.median(_distances(outlines[rows][own], outlines[main][mains])) > size / 10

    return [main, *filter(is_partner, others)]
