import numpy as np
import pytest
from hierarchies import distances_of, hierarchies, tensor_of

from dasksice.learning.duels import Duels
from dasksice.learning.problem import Problem
from dasksice.learning.radius_margin import evened, fused_kernel, minimise, radius_margin, thinned
from dasksice.learning.weightings import Weighting

LEARNED = ["beta", "m", "mkl"]


def learn(scheme, vectors, problem, gamma=0.05):
    weighting = Weighting(scheme, [vectors.shape[1]])
    tensors = [tensor_of(vectors, gamma, weighting.cross_level)]
    weights, bounds = minimise(radius_margin(tensors, problem, 10), weighting)
    return weights, bounds, fused_kernel(tensors, weights)


def test_contraction_is_the_double_sum_over_levels():
    vectors, _ = hierarchies(0)
    factor = np.random.default_rng(0).random((3, 2))
    weights = factor @ factor.T
    expected = np.einsum("pqij,ij->pq", np.exp(-0.05 * distances_of(vectors)), weights)
    np.testing.assert_allclose(tensor_of(vectors).contract(weights), expected, rtol=1e-5)


def test_the_bound_of_two_points_is_one():
    """The sphere's diameter is then exactly the distance across the margin."""
    kernel = np.array([[1, 0.3], [0.3, 1]], np.float32)
    duels = Duels(Problem(np.arange(2), np.ones(2), np.arange(2)))
    assert duels.bound(kernel, 7) == pytest.approx(1)


@pytest.mark.parametrize("shape", ["gaussian", "linear"])
@pytest.mark.parametrize("scheme", LEARNED)
def test_gradients_match_finite_differences(scheme, shape):
    vectors, problem = hierarchies(1, levels=5)
    weighting = Weighting(scheme, [3, 2])
    tensors = [
        tensor_of(part, 0.05, weighting.cross_level, shape) for part in np.split(vectors, [3], 1)
    ]
    objective = evened(radius_margin(tensors, problem, 10))
    point = weighting.start() * np.random.default_rng(1).uniform(0.5, 2, len(weighting.start()))
    gradient = weighting.pull_back(point, objective(weighting.weights(point))[1])

    def bound(parameters):
        return objective(weighting.weights(parameters))[0]

    steps = 2e-3 * np.eye(len(point))
    differences = [(bound(point + step) - bound(point - step)) / 4e-3 for step in steps]
    np.testing.assert_allclose(gradient, differences, atol=0.01 * np.abs(gradient).max())


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("scheme", LEARNED)
def test_the_bound_never_rises_and_the_kernel_stays_positive(scheme, seed):
    (weights,), bounds, kernel = learn(scheme, *hierarchies(seed, levels=4))
    assert (np.diff(bounds) <= 0).all()
    assert bounds[-1] < 0.99 * bounds[0]
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert np.linalg.eigvalsh(weights).min() > -1e-12
    assert np.linalg.eigvalsh(kernel.astype(float)).min() > -1e-5


def test_m_reaches_a_lower_bound_than_beta_when_levels_complement_but_never_meet():
    """Beta must then waste weight on cross terms that are all zero."""
    labels = np.arange(40) % 4
    noise = 0.05 * np.random.default_rng(0).normal(size=(40, 2, 1))
    vectors = np.stack([labels % 2, 100 + labels // 2], axis=1)[..., None] + noise
    problem = Problem(labels, np.ones(40), labels)
    (matrix,), with_m, _ = learn("m", vectors, problem, gamma=0.2)
    assert with_m[-1] < 0.95 * learn("beta", vectors, problem, gamma=0.2)[1][-1]
    assert np.linalg.matrix_rank(matrix, tol=0.05) == 2


@pytest.mark.parametrize("scheme", LEARNED)
def test_thinning_drops_copies_of_a_level_and_keeps_the_bound(scheme):
    vectors, problem = hierarchies(0)
    weighting = Weighting(scheme, [4, 1])
    parts = vectors[:, [2, 2, 2, 2]], vectors[:, :1]
    tensors = [tensor_of(part, 0.05, weighting.cross_level) for part in parts]
    objective = radius_margin(tensors, problem, 10)
    weights, bounds = minimise(objective, weighting)
    fewer = thinned(objective, weighting, weights, bounds[-1])
    assert [np.count_nonzero(each[0].sum(axis=0)) for each in (weights, fewer)] == [4, 1]
    assert objective(fewer)[0] <= 1.01 * bounds[-1]


def fused_shares(parts, problem, pull):
    tensors = [tensor_of(part, 1 / distances_of(part).mean(), shape="linear") for part in parts]
    objective = pull(radius_margin(tensors, problem, 100))
    return np.ravel(minimise(objective, Weighting("beta", [1] * len(parts)))[0])


def test_fused_descriptors_are_drawn_together_but_noise_gets_no_weight():
    random, labels = np.random.default_rng(0), np.arange(60) % 3
    problem, centres = Problem(labels, np.ones(60), labels), random.normal(size=(3, 1, 200))
    good, fair, noise = (
        size * centres[labels] + random.normal(size=(60, 1, 200)) for size in (0.6, 0.45, 0)
    )
    assert fused_shares([good, fair], problem, lambda bound: bound)[1] < 0.15
    assert 0.25 < fused_shares([good, fair], problem, evened)[1] < 0.5
    assert fused_shares([good, noise], problem, evened)[1] < 0.05


def test_a_lone_descriptor_keeps_the_plain_bound():
    vectors, problem = hierarchies(0)
    objective, weights = radius_margin([tensor_of(vectors)], problem, 10), [np.eye(3) / 3]
    assert evened(objective)(weights)[0] == pytest.approx(objective(weights)[0])


def test_a_constant_level_gets_no_weight():
    """With the radius on K alone, as the paper prints it, it would take all of it."""
    vectors, problem = hierarchies(2)
    vectors[:, 0] *= 1e-3
    vectors[:, 1:] += 2 * problem.labels[:, None, None]
    (weights,), _, _ = learn("mkl", vectors, problem)
    assert weights[0, 0] < 0.01
