import json

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as reference

from dasksice.learning.metrics import METRICS, confusion, evaluate, mean_rate


def simulate(random, sizes, signal, spread, classes=3):
    """Scores for groups of these sizes, whose skill varies by `spread`."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    truth = random.integers(classes, size=len(groups))
    skill = signal + spread * random.normal(size=len(sizes))
    scores = random.normal(size=(len(groups), classes))
    scores[np.arange(len(groups)), truth] += skill[groups]
    return truth, scores, groups


@pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
@pytest.mark.parametrize("seed", range(4))
def test_scores_match_scikit_learn_with_ties_and_an_absent_class(seed):
    truth, scores, groups = simulate(np.random.default_rng(seed), [15] * 6, 1, 1, classes=5)
    truth[truth == 2], scores = 0, scores.round()
    predicted = scores.argmax(axis=1)
    result = evaluate(truth, scores, groups)
    expected = [
        reference.accuracy_score(truth, predicted),
        reference.balanced_accuracy_score(truth, predicted),
        reference.f1_score(truth, predicted, average="macro"),
        np.mean([reference.roc_auc_score(truth == k, scores[:, k]) for k in set(truth)]),
    ]
    assert [result[name] for name in METRICS] == pytest.approx(expected)
    counts = reference.confusion_matrix(truth, predicted, labels=range(5))
    assert np.array_equal(confusion(np.r_[truth, -1], np.r_[predicted, 0], 5), counts)
    assert np.array_equal(confusion(truth, predicted, np.array(list("abcde"))), counts)


def test_shifts_are_those_of_really_leaving_each_group_out():
    truth, scores, groups = simulate(np.random.default_rng(0), [9, 30, 14, 21], 1, 1)
    predicted = scores.argmax(axis=1)
    estimate = mean_rate(predicted == truth, truth, groups)
    left = [
        reference.balanced_accuracy_score(truth[groups != g], predicted[groups != g])
        for g in range(4)
    ]
    assert estimate.value + estimate.shifts == pytest.approx(left)


def test_order_numbering_and_unlabelled_rows_change_nothing():
    random = np.random.default_rng(0)
    truth, scores, groups = simulate(random, [20] * 8, 1.5, 1)
    truth[:25], order = -1, random.permutation(160)
    moved = evaluate(truth[order], scores[order], random.permutation(50)[groups][order])
    plain = evaluate(truth[25:], scores[25:], groups[25:])
    for name in METRICS:
        assert moved[name] == plain[name]
        assert moved["intervals"][name] == pytest.approx(plain["intervals"][name], rel=1e-12)


def test_classes_of_other_subsets_do_not_flatter_the_auc():
    scores = np.full((4, 4), -np.inf)
    scores[:2, :2] = scores[2:, 2:] = [[0, 1], [1, 0]]
    assert evaluate(np.arange(4), scores, None)["auc"] == 0


@pytest.mark.parametrize("truth", [[], [-1, -1], [0], [1, 1, 1]])
def test_what_is_undefined_is_none_and_the_rest_is_json(truth):
    truth = np.array(truth, int)
    result = evaluate(truth, np.zeros((len(truth), 2)), np.zeros_like(truth))
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    assert result["auc"] is None and result["intervals"]["auc"] is None
    assert (result["accuracy"] is None) == (truth < 0).all()


@pytest.mark.parametrize("errors", [0, 1, 40, 200])
def test_independent_rows_give_wilsons_interval_even_if_scored_repeatedly(errors):
    truth = np.arange(200) % 2
    scores = np.eye(2)[truth ^ (np.arange(200) < errors)]
    wilson = binomtest(200 - errors, 200).proportion_ci(method="wilson")
    rows = np.tile(np.arange(200), 5)
    for result in evaluate(truth, scores, None), evaluate(truth[rows], scores[rows], None, rows):
        assert result["intervals"]["accuracy"] == pytest.approx(wilson, abs=1e-3)


def test_a_perfect_score_is_less_certain_with_fewer_groups():
    truth = np.arange(200) % 2
    few, many = (evaluate(truth, np.eye(2)[truth], np.arange(200) // size) for size in (50, 4))
    for name in METRICS:
        assert 0.8 < few["intervals"][name][0] < many["intervals"][name][0] < 0.99
        assert few["intervals"][name][1] == 1


@pytest.mark.parametrize(
    ("sizes", "signal", "most"),
    [([10] * 30, 1.5, 0.985), ([2, 5, 10, 20, 50] * 2, 1.5, 0.995), ([40] * 4, 4.5, 1)],
    ids=["many groups", "unequal groups", "few groups and few errors"],
)
def test_intervals_cover_the_population_score(sizes, signal, most):
    random = np.random.default_rng(0)
    population = evaluate(*simulate(random, np.ones(60_000, int), signal, 1)[:2], None)
    samples = [evaluate(*simulate(random, sizes, signal, 1))["intervals"] for _ in range(300)]
    for name in METRICS:
        low, high = np.transpose([sample[name] for sample in samples])
        assert 0.92 <= np.mean((low <= population[name]) & (population[name] <= high)) <= most
