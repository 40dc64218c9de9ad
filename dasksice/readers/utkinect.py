"""UTKinect-Action3D: a line is a frame number and 20 joints; `actionLabel.txt` gives the cuts."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from dasksice.errors import InputError
from dasksice.features.skeletons import LAYOUTS
from dasksice.readers.base import Reader, Record
from dasksice.readers.names import name_columns
from dasksice.readers.text import content_lines, fault, quoted, read_rows, read_text

JOINTS = 20
FRAMES_PER_SECOND = 30
SKELETON = LAYOUTS["kinect-v1"]

_RECORDING = re.compile(r"s\d+_e\d+", re.IGNORECASE)
_ACTION = re.compile(r"(\w+)\s*:\s*(?:(\d{1,15})\s+(\d{1,15})|NaN\s+NaN)", re.IGNORECASE)


class UtkinectReader(Reader):
    """With `cut = false`, whole recordings with a label for each frame and times in seconds."""

    format: Literal["utkinect"] = "utkinect"
    cut: bool = True

    patterns = ("joints_s*_e*.txt",)

    def companions(self, path: Path) -> list[Path]:
        nearby = [folder / "actionLabel.txt" for folder in path.absolute().parents[:2]]
        return [labels for labels in nearby if labels.is_file()][:1]

    def read(self, path: Path) -> Iterator[Record]:
        rows = read_rows(path)
        values = rows.matrix(1 + 3 * JOINTS)
        numbers, points = values[:, 0], values[:, 1:].reshape(-1, JOINTS, 3)
        if not (rising := numbers[1:] >= numbers[:-1]).all():
            raise rows.fault(int(rising.argmin()) + 1, "the frame number goes backwards")
        columns = name_columns(r"s(?P<subject>\d+)_e(?P<trial>\d+)", path)
        labels = self.companions(path)
        actions = _read_actions(labels[0], path.stem.removeprefix("joints_")) if labels else {}
        spans = {action: span for action, span in actions.items() if span}
        counts = {"actions with no frame range": len(actions) - len(spans)}
        if not self.cut:
            yield Record(
                points,
                columns=columns,
                skeleton=SKELETON,
                times=numbers / FRAMES_PER_SECOND,
                counts=counts,
                frame_columns={"label": _frame_labels(numbers, spans)} if spans else {},
            )
            return
        if not spans:
            raise InputError(
                f"{path}: no actionLabel.txt in its folder or the one above; "
                "set cut = false to read whole recordings"
            )
        for action, (first, last) in spans.items():
            start, end = np.searchsorted(numbers, [first, last + 1])
            if start >= end:
                raise InputError(f"{path}: no frame from {first} to {last}, the range of {action}")
            own = {"label": action, **columns}
            yield Record(points[start:end], action, own, skeleton=SKELETON, counts=counts)
            counts = {}


def _frame_labels(numbers: np.ndarray, spans: dict[str, tuple[int, int]]) -> np.ndarray:
    """The action of each frame. Where two ranges overlap, the shorter one holds."""
    labels = np.full(len(numbers), "", object)
    for action, (first, last) in sorted(spans.items(), key=lambda item: item[1][0] - item[1][1]):
        labels[(first <= numbers) & (numbers <= last)] = action
    return labels.astype(str)


def _read_actions(path: Path, recording: str) -> dict[str, tuple[int, int] | None]:
    """The first and last frame number of each action in `recording`, where they are known."""
    actions: dict[str, tuple[int, int] | None] = {}
    wanted = False
    for number, line in content_lines(read_text(path)):
        if _RECORDING.fullmatch(line):
            wanted = line.lower() == recording.lower()
        elif wanted:
            if not (match := _ACTION.fullmatch(line)):
                raise fault(path, number, f"expected `action: first last`, found {quoted(line)}")
            action, first, last = match.groups()
            if action in actions:
                raise fault(path, number, f"{action} is listed twice for {recording}")
            actions[action] = (int(first), int(last)) if first else None
    if not any(actions.values()):
        raise InputError(f"{path}: no action is listed for {recording}")
    return actions
