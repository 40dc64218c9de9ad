from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power
from sklearn.svm import SVC

from dasksice.learning.problem import Problem
from dasksice.learning.prototypes import aligned, prototypes
from dasksice.learning.svm import train_svms
from dasksice.learning.validation import accuracy, held_out_scores
from dasksice.learning.whitening import SHRINKAGE


def styled(rows, classes, length, seed=0):
    """Classes that all vary far more along the same few directions than they differ."""
    random, labels = np.random.default_rng(seed), np.arange(rows) % classes
    styles = random.normal(size=(rows, 8)) @ random.normal(size=(8, length))
    points = random.normal(size=(classes, length))[labels] + 2 * styles
    points += random.normal(size=points.shape)
    problem = Problem(labels, np.ones(rows), np.arange(rows) // classes % 3)
    return points / np.sqrt(2 * points.var(axis=0).sum()), problem


def linear(left, right):
    return (1 - np.square(left[:, None] - right).sum(axis=-1)).astype(np.float32)


@pytest.mark.parametrize(("rows", "length"), [(30, 100), (300, 4)])
@pytest.mark.parametrize("used", [slice(None), slice(20)])
def test_it_is_an_svm_on_points_whitened_by_hand(rows, length, used):
    points, whole = styled(rows + 10, 2, length)
    labels, included = whole.labels[:rows], np.zeros(rows, bool)
    included[used] = True
    members = [points[:rows][included & (labels == label)] for label in (0, 1)]
    deviations = np.vstack([one - one.mean(axis=0) for one in members])
    ridge = SHRINKAGE * np.square(deviations).sum(axis=1).mean()
    turn = fractional_matrix_power(np.eye(length) + deviations.T @ deviations / ridge, -0.5).real
    products = 2 * (points @ turn) @ (points[:rows] @ turn).T
    reference = SVC(kernel="precomputed", C=1e9, tol=1e-6)
    reference.fit(products[:rows] + np.eye(rows) / 10, labels)

    problem = Problem(labels, np.ones(rows), whole.folds[:rows], whiten_on=included)
    machine = train_svms(linear(points[:rows], points[:rows]), problem, 10)
    scores = machine.scores(linear(points[rows:], points[:rows]))
    np.testing.assert_allclose(
        scores[:, 1], reference.decision_function(products[rows:]), atol=2e-3
    )


def test_duels_learn_from_the_other_classes_what_is_style():
    points, problem = styled(90, 15, 60)
    kernel, whitened = linear(points, points), replace(problem, whiten_on=np.ones(90, bool))
    (before,), (after,) = (
        accuracy(held_out_scores(kernel, one, [100]), one) for one in (problem, whitened)
    )
    assert after > before + 0.25


def test_a_folds_own_labels_do_not_reach_its_scores():
    points, problem = styled(60, 4, 30)
    problem, out = replace(problem, whiten_on=np.ones(60, bool)), problem.folds == 0
    relabelled = replace(problem, labels=np.where(out, (problem.labels + 1) % 4, problem.labels))
    first, second = (
        held_out_scores(linear(points, points), one, [100])[0, out] for one in (problem, relabelled)
    )
    np.testing.assert_allclose(first, second, atol=1e-5)


@pytest.mark.parametrize("rows_a_class", [1, 3])
def test_classes_with_no_scatter_are_left_as_they_are(rows_a_class):
    points = np.eye(3).repeat(rows_a_class, axis=0)
    labels, kernel = points.argmax(axis=1), linear(points, points)
    problem = Problem(labels, np.ones(len(labels)), labels)
    machine = train_svms(kernel, replace(problem, whiten_on=labels >= 0), 10)
    expected = train_svms(kernel, problem, 10).scores(kernel)
    np.testing.assert_allclose(machine.scores(kernel), expected, atol=1e-4)


@pytest.mark.parametrize("whiten_on", [None, np.ones(80, bool)])
def test_prototypes_give_the_same_margins_anywhere(whiten_on):
    points, problem = styled(80, 4, 20)
    machine = train_svms(linear(points, points), replace(problem, whiten_on=whiten_on), 10)
    shares, condensed = prototypes(machine, problem.labels)
    made, (anchor, *new) = shares @ points, styled(12, 4, 20, seed=1)[0]
    margins = machine.margins(linear(anchor[None], points))
    condensed = aligned(condensed, linear(anchor[None], made), margins)
    assert len(made) == 10
    np.testing.assert_allclose(
        condensed.scores(linear(np.array(new), made)),
        machine.scores(linear(np.array(new), points)),
        atol=1e-4,
    )
