import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sample_files import person, scored

from dasksice.errors import InputError
from dasksice.features.keypoints import whole_bodies
from dasksice.features.pose_layouts import FIELDS
from dasksice.features.preparation import Preparation
from dasksice.features.schema import Schema
from dasksice.features.skeletons import LAYOUTS, bone_tree, resolve_skeleton

COCO, PAIR = LAYOUTS["coco"], resolve_skeleton("coco-pair")


@pytest.mark.parametrize(
    ("name", "joints", "wrist", "hip"),
    [
        ("coco", 17, 9, 12),
        ("openpose-25", 25, 7, 9),
        ("openpose-18", 18, 7, 8),
        ("mediapipe", 33, 15, 24),
        ("mediapipe-2d", 33, 15, 24),
    ],
)
def test_layouts_number_joints_as_their_estimators_do(name, joints, wrist, hip):
    skeleton = LAYOUTS[name]
    assert skeleton.indices(["nose", "left_wrist", "right_hip"]) == [0, wrist, hip]
    assert len(skeleton.joints) == len(bone_tree(skeleton)) + 1 == joints
    assert skeleton.pose[0][skeleton.up_axis] < skeleton.pose[hip][skeleton.up_axis]


@pytest.mark.parametrize("name", FIELDS)
def test_a_confidence_is_never_a_coordinate(name):
    points = person(name)
    for given_as in (points, scored(points), scored(points).reshape(len(points), -1)):
        assert_array_equal(whole_bodies(given_as, LAYOUTS[name])[0], points)


def test_a_confidence_in_the_place_of_depth_is_refused():
    with pytest.raises(InputError, match=r"like a confidence.*mediapipe-2d"):
        whole_bodies(scored(person("mediapipe-2d")), LAYOUTS["mediapipe"])


def test_another_layout_is_refused_giving_both():
    with pytest.raises(InputError, match=r"\(25, 3\) do not fit the layout 'coco': 17 joints"):
        whole_bodies(scored(person("openpose-25")), COCO)


@pytest.mark.parametrize("missed", [(0, 0, 0), (0, 0, 0.4), (55, 66, 0), (np.nan, np.nan, 1)])
def test_missed_joints_travel_with_a_walking_body(missed):
    truth = person("coco", 10, swing=0) + np.linspace(0, 3, 10)[:, None, None] ** 2
    values = scored(truth)
    values[:2, 0] = values[4:6, 11] = values[7:, 9] = missed
    points, counts = whole_bodies(values, COCO)
    assert_allclose(points, truth)
    assert counts["missed joints interpolated"] == 7


def test_a_missed_joint_lies_between_its_neighbours_in_time():
    truth = person("coco", 30)
    values = truth.copy()
    values[10, 9] = 0
    assert_allclose(whole_bodies(values, COCO)[0][10, 9], truth[[9, 11], 9].mean(axis=0))


def test_frames_that_show_nobody_stay_empty():
    values = person("coco")
    values[3] = 0
    points, counts = whole_bodies(values, COCO)
    assert_array_equal(points, values)
    assert not any(counts.values())


@given(st.integers(0, 2**32), st.integers(1, 6), st.floats(0, 1))
def test_two_people_come_out_the_same_whoever_is_first(seed, frames, missed):
    random = np.random.default_rng(seed)
    values = random.uniform(1, 2, (frames, 2, 17, 3))
    values[random.random(values.shape[:3]) < missed] = 0
    points, counts = whole_bodies(values, PAIR)
    swapped, swapped_counts = whole_bodies(values[:, ::-1], PAIR)
    assert_array_equal(points, swapped)
    assert counts == swapped_counts


def test_someone_alone_fills_both_places():
    alone = person("coco")
    points, counts = whole_bodies(np.stack([np.zeros_like(alone), alone], axis=1), PAIR)
    assert_array_equal(points, np.concatenate([alone, alone], axis=1))
    assert counts["sequences with one person of two, who fills both places"] == 1


def test_two_people_are_centred_jointly_so_their_distance_is_kept():
    both = np.concatenate([person("coco", at=5), person("coco", at=7)], axis=1)
    schema = Schema(channels=PAIR.channels, skeleton=PAIR)
    prepared = Preparation(size="none").apply(both, schema).reshape(-1, 2, 17, 2)
    assert_allclose(prepared[:, :, [11, 12]].mean(axis=(0, 2)), [[-1, 0], [1, 0]], atol=1e-9)
