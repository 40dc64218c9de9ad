import numpy as np
import pytest
from series import actions, body, described, distances, sensors, walks

from dasksice.descriptors.covariance import Covariance
from dasksice.descriptors.kernel_matrix import KernelMatrix
from dasksice.descriptors.sice import Sice
from dasksice.errors import InputError

WALKS, SCHEMA = walks(6, 4), sensors(4)
WALK = WALKS[0]


def moments(**settings):
    return Covariance(**{"scale": "shared"} | settings).moments(WALK, SCHEMA, {})


def mean_diagonal_one(matrix):
    return matrix / np.diag(matrix).mean()


def test_plain_values_give_the_covariance_the_second_moments_or_the_correlations():
    np.testing.assert_allclose(moments(features=["values"]), mean_diagonal_one(np.cov(WALK.T)))
    uncentred = moments(features=["values"], centred=False)
    np.testing.assert_allclose(uncentred, mean_diagonal_one(WALK.T @ WALK))
    np.testing.assert_allclose(moments(scale="correlation"), np.corrcoef(WALK.T))


def test_differences_are_the_steps_to_either_side():
    steps, still = np.diff(WALK, axis=0), np.zeros((1, 4))
    columns = np.block([[still, steps[:1]], [steps[:-1], steps[1:]], [steps[-1:], still]])
    expected = mean_diagonal_one(np.cov(columns.T))
    np.testing.assert_allclose(moments(features=["differences"]), expected)


def test_each_block_is_named_and_has_mean_diagonal_one():
    settings = {
        "features": ["values", "velocity", "lagged", "time"],
        "lags": [1, 5],
        "time_pivots": 4,
    }
    np.testing.assert_allclose(np.diag(moments(**settings)).reshape(6, 4).mean(axis=1), 1)
    names = Covariance(**settings).feature_names(SCHEMA)[::4]
    assert names == ["c0", "velocity1(c0)", "velocity5(c0)", "lag1(c0)", "lag5(c0)", "time(0)"]


def test_only_time_tells_a_clip_from_its_reverse():
    def apart(features):
        return distances(
            described(Covariance(features=features, levels=1), [WALK, WALK[::-1]], SCHEMA)
        )

    assert apart(["values"])[0, 1] < 1e-8
    assert apart(["values", "time"])[0, 1] > 1


def test_only_amplitude_tells_a_clip_from_a_stronger_one():
    def apart(amplitude):
        descriptor = Covariance(features=["values"], levels=1, amplitude=amplitude)
        return distances(described(descriptor, [WALK, 3 * WALK], SCHEMA))[0, 1]

    assert apart(0) < 1e-8
    assert apart(0.5) == pytest.approx(4 * (0.5 * np.log(3)) ** 2, rel=1e-4)


@pytest.mark.parametrize("scale", ["learned", "correlation"])
def test_each_channels_unit_and_zero_do_not_matter(scale):
    descriptor = Covariance(scale=scale, speed_power=0.5, pace=0.5)
    converted = [(walk + np.array([0, 1e6, -40, 0])) * [1e-12, 1, 57.3, 1e12] for walk in WALKS]
    expected = described(descriptor, WALKS, SCHEMA)
    np.testing.assert_allclose(described(descriptor, converted, SCHEMA), expected, atol=1e-4)


def test_a_baseline_removes_what_all_clips_share():
    clips, posture = actions(4), np.random.default_rng(0).standard_normal((20, 3))
    descriptor = Covariance(baseline=True, prepare={"size": "none"})
    shifted = described(descriptor, [clip + posture for clip in clips], body())
    np.testing.assert_allclose(shifted, described(descriptor, clips, body()), atol=1e-4)


AWKWARD = {
    "one frame": WALK[:1],
    "fewer frames than channels": WALK[:3],
    "all zero": 0 * WALK,
    "constant channel": WALK * [1, 1, 0, 1] + 0.1,
    "duplicate channels": WALK[:, [0, 0, 1, 1]],
}


@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize(
    "descriptor",
    [
        Sice(amplitude=1, speed_power=0.5, pace=1),
        Sice(scale="correlation"),
        Covariance(ridges=[1e-7]),
        KernelMatrix(),
        KernelMatrix(function="polynomial"),
    ],
)
def test_degenerate_clips_are_the_normal_case(descriptor, case):
    assert np.isfinite(described(descriptor, [AWKWARD[case]], SCHEMA)).all()


def test_too_many_features_are_refused_before_any_work():
    with pytest.raises(InputError, match="at most 4,096 frame features"):
        Sice().shape(sensors(5000))
