"""Windowed recordings through time: the predicted class beside the true one."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dasksice.pipeline.cohort import is_windowed
from dasksice.pipeline.evaluation import Predictions

MOST_RECORDINGS = 24
STEPS = 600
_NO_WINDOW = -2


class Stretch(NamedTuple):
    """Steps from `start` that all have the class with this code, or -1 for no label."""

    start: int
    length: int
    code: int


class Recording(NamedTuple):
    name: str
    start: float
    end: float
    accuracy: float | None
    truth: list[Stretch]
    predicted: list[Stretch]


class Timeline(NamedTuple):
    """Some `recordings`, spread evenly over the `total`, and the codes of the classes in them."""

    recordings: list[Recording]
    total: int
    codes: list[int]


def timeline_view(predictions: Predictions) -> Timeline | None:
    """None unless windows were scored."""
    store = predictions.cohort.store
    if not is_windowed(store.table):
        return None
    table = store.table.iloc[predictions.rows]
    windows = table[["start", "end"]].apply(pd.to_numeric, errors="coerce")
    windows = windows.assign(
        recording=table["recording"], truth=predictions.truth, predicted=predictions.predicted
    )
    by_recording = windows[windows["start"] < windows["end"]].groupby("recording", sort=False)
    if not (names := list(by_recording.indices)):
        return None
    shown = np.linspace(0, len(names) - 1, min(len(names), MOST_RECORDINGS)).round().astype(int)
    recordings = [_recording(str(names[n]), by_recording.get_group(names[n])) for n in shown]
    codes = {stretch.code for one in recordings for stretch in one.truth + one.predicted}
    return Timeline(recordings, len(names), sorted(codes))


def _recording(name: str, windows: pd.DataFrame) -> Recording:
    """Where windows overlap, each moment shows the one whose middle is nearest."""
    windows = windows.iloc[
        np.argsort((windows["start"] + windows["end"]).to_numpy(), kind="stable")
    ]
    starts, ends = windows[["start", "end"]].to_numpy(float).T
    truth, predicted = windows[["truth", "predicted"]].to_numpy().T
    middles = (starts + ends) / 2
    moments = np.interp(np.arange(STEPS) + 0.5, (0, STEPS), (starts.min(), ends.max()))
    nearest = ((middles[1:] + middles[:-1]) / 2).searchsorted(moments)
    covered = (starts[nearest] <= moments) & (moments <= ends[nearest])
    right = (truth == predicted)[truth >= 0]
    return Recording(
        name,
        starts.min(),
        ends.max(),
        right.mean() if len(right) else None,
        _stretches(np.where(covered, truth[nearest], _NO_WINDOW)),
        _stretches(np.where(covered, predicted[nearest], _NO_WINDOW)),
    )


def _stretches(codes: np.ndarray) -> list[Stretch]:
    starts = np.flatnonzero(np.r_[True, codes[1:] != codes[:-1]])
    found = map(
        Stretch, starts.tolist(), np.diff([*starts, STEPS]).tolist(), codes[starts].tolist()
    )
    return [stretch for stretch in found if stretch.code != _NO_WINDOW]
