import numpy as np
import pytest

from dasksice.errors import InputError
from dasksice.features.skeletons import LAYOUTS, bone_tree, resolve_skeleton


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_is_one_symmetric_tree(name):
    skeleton = LAYOUTS[name]
    assert len(bone_tree(skeleton)) == len(skeleton.joints) - 1
    left, right = np.array(skeleton.pose)[[skeleton.indices(p) for p in skeleton.pairs]].T.swapaxes(
        0, 1
    )
    np.testing.assert_array_equal(left[0], -right[0])
    np.testing.assert_array_equal(left[1:], right[1:])


@pytest.mark.parametrize(
    ("name", "joints", "centre", "head"),
    [
        ("kinect-v1", 20, 0, 3),
        ("kinect-v2", 25, 0, 3),
        ("msr-action3d", 20, 6, 19),
        ("florence3d", 15, 2, 0),
        ("hdm05", 31, 0, 16),
    ],
)
def test_joints_are_numbered_as_in_the_data_sets(name, joints, centre, head):
    skeleton = resolve_skeleton(name)
    assert len(skeleton.channels) == 3 * joints
    assert skeleton.indices([*skeleton.centre, "head"]) == [centre, head]


def test_own_layout_takes_names_or_numbers_and_finds_its_twins():
    skeleton = resolve_skeleton(
        {
            "joints": ["Back", "LeftPaw", "RightPaw"],
            "bones": [[1, 0], ["Back", 2], [1, 2]],
            "centre": 0,
        }
    )
    assert skeleton.pairs == (("LeftPaw", "RightPaw"),)
    assert bone_tree(skeleton) == ((0, 1), (0, 2))


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("kinect-1", "did you mean 'kinect-v1'"),
        ({"joints": ["a", "a"]}, "repeated: a"),
        ({"joints": 2, "bones": [[0, 2]]}, "no joint 2"),
        ({"joints": 2, "bones": [[1, 1]]}, "to itself"),
        ({"joints": ["hip"], "centre": "hips"}, "did you mean 'hip'"),
        ({"joints": 3, "pairs": [[0, 1], [1, 2]]}, "one twin at most"),
        ({"joints": 2, "dimensions": 2, "up": "z"}, "no z axis"),
        ({"joints": 2, "pose": [[0, 0, 0]]}, "2 rows of 3"),
    ],
)
def test_faulty_layouts_are_refused(layout, message):
    with pytest.raises(InputError, match=message):
        resolve_skeleton(layout)
