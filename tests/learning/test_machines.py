from dataclasses import replace

import numpy as np
import pytest
from hierarchies import hierarchies, tensor_of
from sklearn.linear_model import Ridge
from sklearn.svm import SVC

from dasksice import InputError
from dasksice.learning import nystrom, svm
from dasksice.learning.duels import Duels
from dasksice.learning.machine import Machine
from dasksice.learning.problem import Problem
from dasksice.learning.svm import train_svms
from dasksice.learning.validation import calibrate, held_out_scores, probabilities

UNIFORM = np.full((3, 3), 1 / 9)


def kernel_and_problem(classes, shape="gaussian"):
    vectors, problem = hierarchies(3, rows=60, classes=classes)
    importance = np.random.default_rng(0).uniform(0.5, 2, 60)
    return tensor_of(vectors, shape=shape).contract(UNIFORM), replace(
        problem, importance=importance
    )


@pytest.mark.parametrize("shape", ["gaussian", "linear"])
@pytest.mark.parametrize("classes", [2, 5])
def test_our_svms_are_scikit_learns(classes, shape):
    kernel, problem = kernel_and_problem(classes, shape)
    ours, theirs = Duels(problem).machine(kernel, 10), train_svms(kernel, problem, 10)
    np.testing.assert_allclose(ours.duals, theirs.duals, atol=2e-3)
    np.testing.assert_allclose(ours.scores(kernel), theirs.scores(kernel), atol=1e-4)


def test_a_positive_score_is_the_winner_of_the_vote():
    kernel, problem = kernel_and_problem(5)
    train = Problem(problem.labels[:40], np.ones(40), problem.folds[:40])
    scores = train_svms(kernel[:40, :40], train, 10).scores(kernel[40:, :40])
    voters = SVC(kernel="precomputed", C=1e9).fit(kernel[:40, :40] + np.eye(40) / 10, train.labels)
    clear = scores.max(axis=1) > 0.01
    assert clear.sum() > 15
    assert (scores.argmax(axis=1) == voters.predict(kernel[40:, :40]))[clear].all()


@pytest.mark.filterwarnings("ignore:Solver terminated early")
def test_an_svm_that_cannot_converge_is_stopped(monkeypatch):
    monkeypatch.setattr(svm, "_MOST_STEPS", 3)
    with pytest.raises(InputError, match="C = 10 is too large"):
        train_svms(*kernel_and_problem(2), 10)


def test_a_tied_vote_goes_to_the_narrowest_loser():
    margins = np.array([[0, 1, -0.5], [-1, 0, 1], [0.5, -1, 0]])
    machine = Machine(np.arange(3), np.zeros((3, 3)), margins)
    np.testing.assert_allclose(machine.scores(np.zeros((1, 3))), [[-0.5, -1, -1]])


def test_held_out_scores_are_those_of_training_without_the_fold():
    kernel, problem = kernel_and_problem(3)
    scores = held_out_scores(kernel, problem, [1, 100])
    out = problem.folds == 1
    rest = Problem(problem.labels[~out], problem.importance[~out], problem.folds[~out])
    for cost, found in zip([1, 100], scores, strict=True):
        machine = train_svms(kernel[np.ix_(~out, ~out)], rest, cost)
        np.testing.assert_allclose(found[out], machine.scores(kernel[np.ix_(out, ~out)]), atol=1e-4)


def test_calibration_recovers_the_temperature_that_drew_the_labels():
    random = np.random.default_rng(0)
    scores = random.normal(size=(5000, 4))
    labels = (probabilities(scores, 0.5).cumsum(axis=1) < random.random((5000, 1))).sum(axis=1)
    assert calibrate(scores, labels) == pytest.approx(0.5, rel=0.06)


def test_with_every_row_a_landmark_a_linear_kernel_gives_ridge_regression():
    random = np.random.default_rng(0)
    points, labels = random.normal(size=(40, 5)), np.arange(40) % 3
    kernel = (1 - np.square(points[:, None] - points).sum(-1) / 2).astype(np.float32)
    to_features = nystrom.feature_map(kernel)
    features = kernel @ to_features
    halves = [nystrom.moments(features[n::2], labels[n::2], np.ones(20), 3) for n in range(2)]
    machine = nystrom.as_machine(nystrom.solve(sum(halves), 3, cost=0.5), to_features)
    targets = 2 * np.eye(3)[labels] - 1
    np.testing.assert_allclose(
        machine.scores(kernel), Ridge(alpha=2).fit(points, targets).predict(points), atol=1e-4
    )
    errors = [
        targets[n::2]
        - Ridge(alpha=2).fit(points[1 - n :: 2], targets[1 - n :: 2]).predict(points[n::2])
        for n in range(2)
    ]
    assert nystrom.held_out_error(halves, 3, 0.5) == pytest.approx(np.square(errors).sum(), 1e-4)


def test_landmarks_average_rows_of_one_class_whatever_their_order():
    kernel, problem = kernel_and_problem(3)
    keys, order = np.arange(60), np.random.default_rng(0).permutation(60)
    shares = nystrom.landmark_mixtures(kernel, problem.labels, keys, 12)
    np.testing.assert_allclose(shares.sum(axis=1), np.ones(12), rtol=1e-6)
    assert [set(problem.labels[row > 0]) for row in shares] == [{n // 4} for n in range(12)]
    shuffled = kernel[np.ix_(order, order)], problem.labels[order], keys[order]
    np.testing.assert_allclose(nystrom.landmark_mixtures(*shuffled, 12), shares[:, order])
