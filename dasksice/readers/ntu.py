"""NTU RGB+D `.skeleton` files: frames of bodies, each with an id and 25 joints."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from dasksice.features.skeletons import LAYOUTS
from dasksice.readers.base import Reader, Record
from dasksice.readers.limits import check_shape
from dasksice.readers.names import name_columns
from dasksice.readers.text import parse_rows, read_text

JOINTS = 25
_NAME = r"S(?P<setup>\d+)C(?P<camera>\d+)P(?P<subject>\d+)R(?P<trial>\d+)A(?P<label>\d+)"


@dataclass(frozen=True)
class Track:
    """One body: the frames in which it is seen, and its joints in each of them."""

    frames: list[int]
    points: np.ndarray


class NtuReader(Reader):
    """Keeps the main body. Frames without it are empty, and other bodies are counted."""

    format: Literal["ntu"] = "ntu"

    patterns = ("*.skeleton",)

    def read(self, path: Path) -> Iterator[Record]:
        frames, tracks = read_tracks(path)
        points = np.zeros((frames, JOINTS, 3))
        others = 0
        if tracks:
            main, *rest = by_importance(tracks)
            points[main.frames] = main.points
            others = sum(len(track.frames) for track in rest)
        yield Record(
            points,
            columns=name_columns(_NAME, path),
            skeleton=LAYOUTS["kinect-v2"],
            counts={"frames of extra bodies": others},
        )


def by_importance(tracks: list[Track]) -> list[Track]:
    """The bodies that move most first, but after any seen over twice as long as they are.

    Furniture that the Kinect takes for a person can jump wildly, but seldom for long.
    """
    longest = max(len(track.frames) for track in tracks)

    def importance(track: Track) -> tuple[bool, float]:
        return 2 * len(track.frames) >= longest, np.nansum(track.points.var(axis=0))

    return sorted(tracks, key=importance, reverse=True)


def read_tracks(path: Path) -> tuple[int, list[Track]]:
    """The number of frames, and every body in them."""
    text = read_text(path)
    rows, lines = parse_rows(text, path), text.split("\n")
    frames = rows.count(0, "frames")
    if frames == 0:
        raise rows.fault(0, "the file has no frames")
    check_shape(f"{path}, line {rows.lines[0]}", (frames, JOINTS, 3))
    seen: dict[str, dict[int, np.ndarray]] = defaultdict(dict)
    row = 1
    for frame in range(frames):
        bodies = rows.count(row, f"bodies in frame {frame + 1}")
        row += 1
        for _ in range(bodies):
            rows.block(row, 1, 10, f"a body of frame {frame + 1}")
            # Ids have 64 bits, so as floats those of two people can be equal.
            body = lines[rows.lines[row] - 1].split(maxsplit=1)[0]
            if frame in seen[body]:
                raise rows.fault(row, f"body {body} is in frame {frame + 1} twice")
            if (joints := rows.count(row + 1, "joints")) != JOINTS:
                raise rows.fault(row + 1, f"a body has {JOINTS} joints, not {joints}")
            seen[body][frame] = rows.block(row + 2, JOINTS, 12, "a body's joints")[:, :3]
            row += 2 + JOINTS
    if row < len(rows):
        raise rows.fault(row, f"the file goes on after its {frames} frames")
    return frames, [Track([*poses], np.array([*poses.values()])) for poses in seen.values()]
