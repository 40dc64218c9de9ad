import numpy as np
import pytest
from ingesting import assert_holds, column, noise, opened, save, scratch, tables, viewed

from dasksice import InputError, write_store
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.ingest import ingest, windows

VALUES = noise(40)
TIMES = np.arange(40) / 10
LABELS = ["a"] * 13 + ["b"] * 15 + [""] * 12
ONE_SECOND = {"length": "1s", "step": "500ms"}


def test_windows_inherit_their_recording(tmp_path):
    save(tmp_path / "day.csv", VALUES, time=100 + TIMES, subject="007")
    store = opened(tmp_path, windows=ONE_SECOND)
    assert_holds(store, [VALUES[start : start + 10] for start in range(0, 31, 5)])
    row = {"id": "day#1", "recording": "day", "subject": "007", "start": 100.5, "end": 101.5}
    assert store.table.iloc[1].to_dict() == row
    assert store.origin["rate"] == 10


@pytest.mark.parametrize("hole", ["jump", "blank rows"])
def test_no_window_crosses_a_gap(tmp_path, hole):
    kept = np.r_[0:12, 15:19, 22:40]
    if hole == "jump":
        save(tmp_path / "a.csv", VALUES[kept], time=TIMES[kept])
    else:
        blanked = np.where(np.isin(np.arange(40), kept)[:, None], VALUES, np.nan)
        save(tmp_path / "a.csv", blanked, time=TIMES)
    store = opened(tmp_path, windows=ONE_SECOND)
    assert column(store, "start") == [0, 2.2, 2.7]
    assert_holds(store, [VALUES[:10], VALUES[22:32], VALUES[27:37]])
    assert (store.counts[windows.GAPS], store.counts[windows.SHORT]) == (2, 1)
    assert len(opened(tmp_path, windows=ONE_SECOND | {"gap": "0.4s"})) == 7


@pytest.mark.parametrize("labelled_by", ["column", "intervals"])
@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({}, ["a", "a", "", "b", "b", "", ""]),
        ({"purity": 1}, ["a", "", "", "b", "", "", ""]),
        ({"purity": 0.7, "background": "rest"}, ["a", "a", "b", "b", "b", "rest", "rest"]),
    ],
)
def test_the_rule_for_mixed_windows(tmp_path, labelled_by, rule, expected):
    settings = {"windows": ONE_SECOND | rule}
    if labelled_by == "column":
        save(tmp_path / "day.csv", VALUES, time=TIMES, label=LABELS)
    else:
        save(tmp_path / "day.csv", VALUES, time=TIMES)
        spans = "Recording;Start;End;Label\nday;1,3;2,8;b\nday;0;1;a\nday;0,5;1,3;a\nx;0;9;c\n"
        (tmp_path / "spans.csv").write_text(spans)
        settings["intervals"] = {"file": tmp_path / "spans.csv"}
    assert column(opened(tmp_path, **settings), "label") == expected


def test_intervals_on_another_clock_are_an_error(tmp_path):
    save(tmp_path / "day.csv", VALUES, time=TIMES)
    (tmp_path / "spans.csv").write_text("start,end,label\n1000,3000,a\n")
    with pytest.raises(InputError, match="labels no window"):
        opened(tmp_path, windows=ONE_SECOND, intervals={"file": tmp_path / "spans.csv"})


def test_uneven_stamps_are_resampled(tmp_path):
    times = np.r_[0, np.cumsum(np.random.default_rng(0).uniform(0.01, 0.03, 300))].round(4)
    times[50] = times[49]
    save(tmp_path / "a.csv", np.sin(times[:, None] * [1, 2, 3]), time=times)
    store = opened(tmp_path, rate=50)
    (frames,) = store.rows().read()
    grid = np.arange(0, times[-1], 0.02)
    np.testing.assert_allclose(frames, np.sin(grid[:, None] * [1, 2, 3]), atol=5e-3)
    assert store.counts[windows.REPEATED] == 1


def test_milliseconds_taken_for_seconds_are_noticed(tmp_path):
    with pytest.raises(InputError, match=r"too few to resample .* set `time_unit`"):
        opened(save(tmp_path / "a.csv", VALUES, time=TIMES * 1000), rate=10)


def test_fast_vibration_does_not_alias():
    times = np.arange(2000) / 200
    hum = np.cos(2 * np.pi * 50.5 * times)[:, None]
    frames, _ = windows.resampled(hum, times, 50)
    assert np.abs(frames[1:-1]).max() < 0.05


def test_coarsely_rounded_stamps_give_the_true_rate():
    assert 1 / windows.sample_period((np.arange(900) / 30).round(2)) == pytest.approx(30, abs=0.02)


def test_an_existing_store_is_cut_by_frames(tmp_path):
    store = write_store(scratch(), [VALUES], {"id": ["r"], "label": ["a"]})
    view = viewed(store, windows={"length": 20})
    assert_holds(view, [VALUES[:20], VALUES[10:30], VALUES[20:]])
    assert (column(view, "end"), column(view, "label")) == ([20, 30, 40], ["a"] * 3)
    (tmp_path / "spans.csv").write_text("start,end,label\n0,2,b\n")
    timed = {"rate": 10, "intervals": {"file": tmp_path / "spans.csv"}}
    assert column(viewed(store, windows={"length": "2s"}, **timed), "label") == ["b", "", ""]
    with pytest.raises(InputError, match="need a time column, or the `rate`"):
        viewed(store, windows=ONE_SECOND)


def test_a_store_that_forgot_its_gaps_cannot_be_cut(tmp_path):
    store = ingest(tables(save(tmp_path / "a.csv", VALUES, time=TIMES)), scratch(), Engine())
    with pytest.raises(InputError, match="windows could cross gaps"):
        viewed(store, windows={"length": 10})


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"time": TIMES / 10}, "no recording is as long as one window"),
        ({"time": TIMES * 1000}, "under two frames .* set `time_unit`"),
        ({"time": TIMES // 1}, "most time stamps repeat"),
        ({"time": TIMES, "subject": [1] * 20 + [2] * 20}, "'subject' changes"),
    ],
)
def test_recordings_that_cannot_be_cut(tmp_path, columns, message):
    with pytest.raises(InputError, match=message):
        opened(save(tmp_path / "a.csv", VALUES, **columns), windows=ONE_SECOND)
