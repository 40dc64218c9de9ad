from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest, rankdata

from dasksice.learning.comparison import holm, mean_ranks, paired_difference


@pytest.mark.parametrize("seed", range(8))
def test_the_p_value_is_that_of_every_swap_of_whole_groups(seed):
    random = np.random.default_rng(seed)
    a, b, groups = random.random(90) < 0.8, random.random(90) < 0.7, random.integers(9, size=90)
    gains = np.bincount(groups, 1 * a - b, 9)
    swapped = np.array(list(product([-1, 1], repeat=9))) @ gains
    difference, low, high, p_value = paired_difference(a, b, groups)
    assert p_value == pytest.approx(np.mean(abs(swapped) >= abs(gains.sum())))
    assert low < difference == pytest.approx(a.mean() - b.mean()) and difference < high
    assert paired_difference(b, a, 9 - groups) == pytest.approx((-difference, -high, -low, p_value))


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (12, 4), (5200, 5000)])
def test_without_groups_the_test_is_mcnemars(wins, losses):
    a, b = np.repeat([[1, 0, 1], [0, 1, 1]], [wins, losses, 50], axis=1).astype(bool)
    expected = binomtest(wins, wins + losses).pvalue
    assert paired_difference(a, b, None).p_value == pytest.approx(expected)


def test_methods_that_always_agree_still_get_an_interval():
    correct = np.arange(100) < 80
    difference, low, high, p_value = paired_difference(correct, correct, np.arange(100) % 5)
    assert (difference, p_value) == (0, 1) and low < 0 < high


def test_equal_methods_that_suit_different_groups_are_rarely_told_apart():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(20), 20)
    grouped, ungrouped = [], []
    for _ in range(600):
        a, b = random.normal(1, 1, 400) + random.normal(0, 0.7, (2, 20))[:, groups] > 0
        grouped.append(paired_difference(a, b, groups))
        ungrouped.append(paired_difference(a, b, None).p_value)
    _, low, high, p_values = np.transpose(grouped)
    for level in (0.05, 0.2, 0.5):
        assert 0.6 * level < np.mean(p_values <= level) < level + 0.025
    assert 0.92 < np.mean((low < 0) & (high > 0)) < 0.98
    assert np.mean(np.array(ungrouped) <= 0.05) > 0.3


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.7]) == pytest.approx([0.12, 0.05, 0.12, 1, 1])
    assert len(holm([])) == 0


def test_mean_ranks():
    scores = np.random.default_rng(0).integers(4, size=(7, 5))
    assert mean_ranks(scores) == pytest.approx(rankdata(-scores, axis=1).mean(axis=0))
    assert mean_ranks([[np.nan, 0.0, 0.9]]).tolist() == [3, 2, 1]
