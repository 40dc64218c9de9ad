import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation
from series import actions, body, sensors

from dasksice.errors import InputError
from dasksice.features.body import mirror
from dasksice.features.preparation import Preparation, select_joints
from dasksice.features.skeletons import LAYOUTS

KINECT = body()
(CLIP,) = actions(1)


def prepared(clip=CLIP, schema=KINECT, **steps):
    preparation = Preparation.parse(steps)
    frames = preparation.apply(clip, schema)
    assert frames.shape[1] == len(preparation.output(schema).channels)
    return frames


def turned(clip, angle):
    return clip @ Rotation.from_euler("y", angle).as_matrix()


@pytest.mark.parametrize(
    "steps", [{}, {"centre": "frame"}, {"size": "limbs"}, {"bones": True}, {"distances": True}]
)
@pytest.mark.parametrize("unit", [1e-12, 1000, 1e12])
def test_units_and_place_in_the_room_do_not_matter(steps, unit):
    moved = (CLIP + np.array([30, -2, 7])) * unit
    np.testing.assert_allclose(prepared(moved, **steps), prepared(**steps), atol=1e-9)


def test_centring_on_the_clip_keeps_the_travel_and_on_frames_removes_it():
    walking = CLIP + np.linspace(0, 2, len(CLIP))[:, None, None] * [1, 0, 0]
    hips = prepared(walking, centre="clip")[:, :3]
    np.testing.assert_allclose(hips.mean(axis=0), 0, atol=1e-12)
    assert np.ptp(hips[:, 0]) > 1.5
    np.testing.assert_allclose(
        prepared(walking, centre="frame"), prepared(centre="frame"), atol=1e-9
    )


def test_facing_undoes_a_turn_and_puts_the_left_along_x():
    faced = prepared(turned(CLIP, 2.5), face=True)
    np.testing.assert_allclose(faced, prepared(face=True), atol=1e-9)
    channels = KINECT.channels.index
    assert (faced[:, channels("left_hip.x")] > faced[:, channels("right_hip.x")]).all()


def test_standard_limbs_have_one_length_for_everyone_and_keep_their_directions():
    one, other = (prepared(c, size="limbs", bones=True).reshape(-1, 19, 3) for c in actions(5)[::4])
    lengths = np.linalg.norm(np.concatenate([one, other]), axis=2)
    np.testing.assert_allclose(np.ptp(lengths, axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(
        np.cross(one, prepared(bones=True).reshape(one.shape)), 0, atol=1e-12
    )


def test_a_bone_is_named_for_the_joint_it_ends_at():
    forearm = prepared(size="none", bones=True, joints=["left_wrist"])
    np.testing.assert_allclose(forearm, CLIP[:, 6] - CLIP[:, 5], atol=1e-12)


def test_distances_agree_with_scipy():
    steps = {"joints": [3, 7, 11], "distances": True, "size": "none"}
    expected = np.log([pdist(frame[[3, 7, 11]]) + 0.1 for frame in CLIP])
    np.testing.assert_allclose(prepared(**steps), expected, atol=1e-12)
    assert Preparation.parse(steps).output(KINECT).channels[1] == "head-right_hand"


@pytest.mark.parametrize("name", ["kinect-v1", "kinect-v2", "msr-action3d", "coco", "openpose-25"])
def test_named_sets_of_joints(name):
    def parts(joints):
        skeleton = LAYOUTS[name]
        return {skeleton.joints[j].rpartition("_")[2] for j in select_joints(skeleton, joints)}

    assert parts("outline") >= parts("key") | {"shoulder", "hip"}
    assert parts("outline") & {"head", "nose"}
    assert parts("upper") >= {"shoulder", "elbow", "wrist"}
    assert not parts("upper") & {"hip", "knee", "ankle"}


@pytest.mark.parametrize("joints", ["key", "outline", "upper"])
def test_a_layout_with_no_anatomy_keeps_all_its_joints(joints):
    assert prepared(schema=body({"joints": 20}), joints=joints).shape[1] == 60


def test_mirroring_swaps_sides_and_undoes_itself():
    image = mirror(CLIP, KINECT.skeleton)
    np.testing.assert_array_equal(image[:, 7], CLIP[:, 11] * [-1, 1, 1])
    np.testing.assert_array_equal(mirror(image, KINECT.skeleton), CLIP)


def test_the_input_is_left_alone():
    clip = CLIP.copy()
    prepared(clip, smooth=1, size="limbs", face=True, length=9)
    np.testing.assert_array_equal(clip, CLIP)


@pytest.mark.parametrize(
    ("steps", "schema", "message"),
    [
        ({"face": True}, sensors(6), "prepare.face is for skeletons"),
        ({"distances": True}, sensors(6), "prepare.distances is for skeletons"),
        ({"face": True}, body("coco"), "3-D layout"),
        ({"bones": True}, body({"joints": 4}), "needs `bones`"),
        ({"joints": ["haed"]}, KINECT, "did you mean 'head'"),
        ({"joints": [0], "bones": True}, KINECT, "no joint to describe"),
        ({"distances": True}, body({"joints": 500}), "2 to 90 joints, not 500"),
        ({"distances": True, "bones": True}, KINECT, "not both"),
    ],
)
def test_steps_that_cannot_apply_are_refused(steps, schema, message):
    with pytest.raises(InputError, match=message):
        Preparation.parse(steps).output(schema)
