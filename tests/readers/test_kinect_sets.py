import numpy as np
import pytest
import sample_files as files
from numpy.testing import assert_allclose, assert_array_equal
from sample_files import numbers, read

from dasksice.errors import InputError


def test_msr_action3d_drops_the_confidence_and_reads_its_name(tmp_path):
    (record,) = read("msr-action3d", files.msr_action3d(tmp_path))
    assert_array_equal(record.values, numbers(3, 20, 3))
    assert record.columns == {"label": 2, "subject": 3, "trial": 1}
    assert record.skeleton.name == "msr-action3d"


def test_msr_action3d_pixels_become_the_same_metres(data):
    folder = data / "msr-action3d"
    for clip in ("a01_s01_e01", "a01_s02_e01"):
        (pixels,) = read("msr-action3d", folder / f"screen-samples/{clip}_skeleton.txt")
        (metres,) = read("msr-action3d", next(folder.rglob(f"{clip}_skeleton3D.txt")))
        assert_allclose(pixels.values, metres.values, atol=0.01)


@pytest.mark.parametrize("writer", [files.daily_activity, files.daily_activity_numbered])
def test_daily_activity_reads_both_forms(writer, tmp_path):
    (record,) = read("msr-dailyactivity3d", writer(tmp_path))
    assert_array_equal(record.values, numbers(2, 20, 3))


def test_daily_activity_follows_one_person_past_a_bystander(tmp_path):
    actor, other = files.person("kinect-v1", 4), files.person("kinect-v1", 1, at=4)[0]
    path = files.daily_activity(tmp_path, [[other, actor[0]], [], [actor[2]], [actor[3]]])
    (record,) = read("msr-dailyactivity3d", path)
    actor[1] = 0
    assert_array_equal(record.values, actor)
    assert record.counts == {"extra bodies dropped": 1}


def test_msrc12_counts_cuts_from_the_first_occupied_frame(tmp_path):
    first, second = read("msrc12", files.msrc12(tmp_path))
    assert_array_equal(first.values, numbers(6, 20, 3)[:2])
    assert_array_equal(second.values, numbers(6, 20, 3)[3:])
    assert first.columns == {"label": 7, "subject": 6}


def test_msrc12_cuts_match_the_published_gestures(data):
    packed = np.load(data / "msrc12/gestures.npz")
    gestures = np.split(packed["frames"], packed["offsets"][1:-1])
    keys = list(zip(packed["label"], packed["subject"], map(len, gestures), strict=True))
    cuts = [cut for path in (data / "msrc12/samples").glob("*.csv") for cut in read("msrc12", path)]
    assert len(cuts) == 29
    for cut in cuts:
        millimetres = 1000 * cut.values[cut.values.any(axis=(1, 2))]
        wanted = (cut.columns["label"], cut.columns["subject"], len(millimetres))
        alike = [gesture for gesture, key in zip(gestures, keys, strict=True) if key == wanted]
        assert min(abs(gesture - millimetres).max() for gesture in alike) <= 0.5001


def test_utkinect_cuts_by_frame_number_not_by_row(tmp_path):
    walk, push = read("utkinect", files.utkinect(tmp_path))
    assert_array_equal(walk.values, numbers(7, 20, 3)[1:4])
    assert_array_equal(push.values, numbers(7, 20, 3)[5:])
    assert push.columns == {"label": "push", "subject": 2, "trial": 1}
    assert walk.counts == {"actions with no frame range": 1}


def test_uncut_utkinect_has_a_time_and_a_label_for_each_frame(tmp_path):
    path = files.utkinect(tmp_path)
    files.write(tmp_path / "actionLabel.txt", ["s02_e01", "wave: 15 17", "walk: 11 20"])
    (whole,) = read("utkinect", path, cut=False)
    assert_allclose(30 * whole.times, [10, 12, 12, 16, 20, 22, 24])
    assert whole.frame_columns["label"].tolist() == ["", "walk", "walk", "wave", "walk", "", ""]


@pytest.mark.parametrize(
    ("format", "writer", "companion"),
    [("msrc12", files.msrc12, "P1_1_7A_p06.sep"), ("utkinect", files.utkinect, "actionLabel.txt")],
)
def test_without_cuts_only_whole_recordings_can_be_read(format, writer, companion, tmp_path):
    path = writer(tmp_path)
    (tmp_path / companion).unlink()
    with pytest.raises(InputError, match=f"no {companion}.*cut = false"):
        read(format, path)
    (whole,) = read(format, path, cut=False)
    assert len(whole.times) == len(whole.values) > 5
    assert (np.diff(whole.times) >= 0).all()


@pytest.mark.parametrize("writer", [files.florence3d, files.florence3d_mat])
def test_florence3d_has_height_second_in_both_forms(writer, tmp_path):
    records = read("florence3d", writer(tmp_path))
    assert_array_equal(np.concatenate([clip.values for clip in records]), numbers(5, 15, 3))
    assert [clip.columns for clip in records] == [
        {"subject": 4, "label": 9},
        {"subject": 5, "label": 8},
    ]


def test_ntu_tells_apart_ids_that_are_equal_as_floats(tmp_path):
    (record,) = read("ntu", files.ntu(tmp_path))
    assert_array_equal(record.values[:, :25], files.person("kinect-v2", 3))
    assert_array_equal(record.values[:, 25:], files.person("kinect-v2", 3, at=3, swing=0.1))
    assert record.columns == {"setup": 1, "camera": 2, "subject": 3, "trial": 2, "label": 50}
    assert record.skeleton.name == "kinect-v2-pair"


def test_ntu_frames_may_have_no_body(tmp_path):
    actor = files.person("kinect-v2", 2)
    (record,) = read("ntu", files.ntu(tmp_path, [[], [(7, actor[1])]]), people=1)
    actor[0] = 0
    assert_array_equal(record.values, actor)
    assert not read("ntu", files.ntu(tmp_path, [[], []]))[0].values.any()
