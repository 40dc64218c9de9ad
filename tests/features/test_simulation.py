import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from series import body, described
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.svm import SVC

from dasksice.descriptors.covariance import Covariance
from dasksice.errors import InputError
from dasksice.features.body import bone_vectors
from dasksice.features.kinematics import forward_kinematics
from dasksice.features.simulation import simulate


def test_a_clip_depends_only_on_its_row_and_the_seed():
    np.testing.assert_array_equal(simulate(3, 2, 8)[7], simulate(3, 2, 10**9)[7])
    assert not np.array_equal(simulate(3, 2, 8)[7][0], simulate(3, 2, 8, seed=1)[7][0])


def test_every_subject_does_every_action():
    table = simulate(3, 4, 12).table
    assert len(set(zip(table["label"], table["subject"], strict=True))) == 12


@pytest.mark.parametrize("layout", ["kinect-v1", "hdm05"])
def test_bones_are_rigid_but_for_sensor_noise(layout):
    simulation = simulate(2, 2, 4, skeleton=layout, frames=(50, 60))
    for clip in simulation:
        assert 50 <= len(clip) <= 60
        lengths = np.linalg.norm(bone_vectors(clip, simulation.skeleton), axis=2)
        assert lengths.std(axis=0).max() < 0.015 < 0.05 < clip.std(axis=0).max()


def test_kinematics_agree_with_scipy():
    random = np.random.default_rng(0)
    vectors, offsets = random.standard_normal((2, 4, 3))
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    turns = Rotation.from_rotvec(vectors / lengths * 2 * np.arctan(lengths / 2))
    expected, turn = [offsets[0]], turns[0]
    for joint in range(1, 4):
        turn = turn * turns[joint]
        expected.append(expected[-1] + turn.apply(offsets[joint]))
    found = forward_kinematics(vectors[None], offsets, np.arange(4), np.arange(4) - 1)
    np.testing.assert_allclose(found[0], expected, atol=1e-6)


def test_actions_can_be_learned_but_not_perfectly():
    simulation = simulate(8, 6, 144)
    vectors = described(Covariance(ridges=[0.3]), simulation, body())[:, 0]
    labels, subjects = simulation.table.values()
    scores = cross_val_score(
        SVC(kernel="linear"), vectors, labels, groups=subjects, cv=GroupKFold(3)
    )
    assert 0.6 < scores.mean() < 1


@pytest.mark.parametrize(
    "settings", [{"frames": (9, 3)}, {"seed": -1}, {"skeleton": {"joints": 3}}]
)
def test_impossible_requests_are_refused(settings):
    with pytest.raises(InputError):
        simulate(2, 2, 4, **settings)
