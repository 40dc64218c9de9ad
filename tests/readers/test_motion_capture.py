import numpy as np
import pytest
import sample_files as files
from numpy.testing import assert_allclose
from sample_files import read
from scipy.spatial.transform import Rotation

from dasksice.errors import InputError


def test_amc_turns_each_bone_about_its_own_axes(tmp_path):
    (record,) = read("amc", files.amc(tmp_path))
    # In the second frame the lower bone turns about its own x, which is the world's y.
    expected = [[[1, 0, 0], [1, 2, 0], [1, 3, 0]], [[0, 0, 0], [2, 0, 0], [2, 0, -1]]]
    assert_allclose(record.values, np.divide(expected, 0.5), atol=1e-12)
    assert record.columns == {"subject": "bd", "label": "walk2Steps"}
    assert record.skeleton.bones == (("root", "upper"), ("upper", "lower"))


def test_amc_positions_match_the_reference(data):
    reference = np.load(data / "hdm05/reference_positions.npz")
    assert len(reference) == 5
    for name, positions in reference.items():
        (record,) = read("amc", next((data / "hdm05").rglob(f"{name}.amc")))
        assert_allclose(record.values, positions, atol=1e-4)
        assert record.skeleton.name == "hdm05"


def test_a_comment_may_be_in_any_encoding(tmp_path):
    path = files.amc(tmp_path)
    path.write_bytes("# Müller\n".encode("latin-1") + path.read_bytes())
    assert read("amc", path)[0].values.shape == (2, 3, 3)


def test_amc_can_be_told_where_its_skeleton_is(tmp_path):
    path = files.amc(tmp_path)
    moved = (tmp_path / "HDM_bd.asf").rename(tmp_path / "actor.asf")
    with pytest.raises(InputError, match="set asf to the skeleton file"):
        read("amc", path)
    assert read("amc", path, asf=moved)[0].values.shape == (2, 3, 3)


def test_bvh_composes_rotations_in_the_order_of_its_channels(tmp_path):
    (record,) = read("bvh", files.bvh(tmp_path))
    hip = Rotation.from_euler("ZXY", [10, 20, 30], degrees=True)
    knee = hip * Rotation.from_euler("YZX", [40, 50, 60], degrees=True)
    steps = [[4, 5, 6], hip.apply([0, -2, 0]), knee.apply([1, -1, 3])]
    assert_allclose(record.values[1], np.cumsum(steps, axis=0))
    assert record.skeleton.joints == ("hip", "knee", "knee_end")
    assert_allclose(record.times, [0, 0.04])


@pytest.mark.parametrize(
    ("format", "name", "old", "new", "message"),
    [
        ("amc", "*.amc", "upper 90", "elbow 90", "line 5: 'elbow' .* a bone of HDM_bd.asf"),
        ("amc", "*.amc", "upper 0\n", "", "line 7: this frame lacks or repeats upper"),
        ("amc", "*.asf", "root upper", "lower upper", "does not join upper, lower to the root"),
        ("bvh", "*.bvh", "Frames: 2", "Frames: 99999999999", "2 frames, not the stated 9"),
        ("bvh", "*.bvh", "CHANNELS 3", "CHANNELS 4", "line 9: expected a count and that many"),
    ],
)
def test_faults_name_their_place(format, name, old, new, message, tmp_path):
    path = getattr(files, format)(tmp_path)
    file = next(tmp_path.glob(name))
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read(format, path)
