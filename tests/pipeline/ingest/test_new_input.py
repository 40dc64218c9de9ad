import json

import numpy as np
import pytest
from ingesting import assert_holds, column, noise, opened, save, scratch, viewed

from dasksice import InputError, write_store
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.ingest import open_input


def like(trained, *inputs, **overrides):
    origin = json.loads(json.dumps(trained.origin))
    return open_input([*map(str, inputs)], origin, trained.schema, scratch(), Engine(), overrides)


def test_new_files_are_read_as_the_training_files_were(tmp_path):
    save(tmp_path / "old/1/s1.csv", noise())
    settings = {"folders": "label", "pattern": "s{subject}", "relabel": {"1": "walk"}}
    trained = opened(tmp_path / "old", channels=["z", "x"], missing=-9, **settings)
    assert str(tmp_path) not in json.dumps(trained.origin)
    save(tmp_path / "inbox/new.csv", np.array([[1, 0, 5], [-9, 0, 7], [3, 0, 6]]), names="zwx")
    store = like(trained, tmp_path / "inbox")
    assert_holds(store, [np.array([[1, 5], [2, 7], [3, 6]])])
    assert list(store.table) == ["id"]
    again = like(trained, tmp_path / "old")
    assert (column(again, "label"), again.checksums) == (["walk"], trained.checksums)


def test_a_faster_device_is_cut_at_the_models_rate(tmp_path):
    def recording(name, rate):
        times = np.arange(4 * rate) / rate
        return save(tmp_path / name, np.sin(times[:, None] * [1, 2, 3]), time_ms=1000 * times)

    trained = opened(recording("slow.csv", 25), windows={"length": "2s"})
    store = like(trained, recording("fast.csv", 100))
    assert column(store, "start") == column(trained, "start")
    np.testing.assert_allclose(store.rows().read(), trained.rows().read(), atol=0.02)
    assert (like(trained, trained.url).checksums == trained.checksums).all()


def test_a_store_gets_the_models_channels_and_windows():
    whole = write_store(scratch(), [noise(20)], channels="xyz")
    trained = viewed(whole, channels=["z", "y"], windows={"length": 10})
    assert (like(trained, whole.url).checksums == trained.checksums).all()
    reversed_ = write_store(scratch(), [noise(20)[:, ::-1]], channels="zyx")
    assert_holds(like(whole, reversed_.url), [noise(20)])


def test_a_model_trained_on_arrays_takes_files(tmp_path):
    values = noise(4, 60) * [[1], [0], [1], [1]]
    trained = write_store(scratch(), [values], skeleton="kinect-v1")
    np.save(tmp_path / "a.npy", values)
    assert_holds(like(trained, tmp_path), [values[[0, 2, 3]]])
    np.savetxt(tmp_path / "a.txt", values)
    with pytest.raises(InputError, match="--set format="):
        like(trained, tmp_path)
    assert_holds(like(trained, tmp_path, format="table"), [values[[0, 2, 3]]])


@pytest.mark.parametrize(
    ("channels", "layout", "message"),
    [
        (60, "msr-action3d", r"'msr-action3d'\), not 60 channels \(layout 'kinect-v1'"),
        (45, None, "45 channels, not 60 channels"),
    ],
)
def test_another_layout_or_count_is_refused_giving_both(channels, layout, message):
    trained = write_store(scratch(), [noise(4, 60)], skeleton="kinect-v1")
    other = write_store(scratch(), [noise(4, channels)], skeleton=layout)
    with pytest.raises(InputError, match=message):
        like(trained, other.url)
