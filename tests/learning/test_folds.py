import numpy as np
import pytest
from sklearn.model_selection import StratifiedGroupKFold

from dasksice.learning.folds import assign_folds, hold_out, stratified_sample


def keys_of(count):
    return np.arange(count, dtype=np.uint64)


def table(folds, labels):
    counts = np.zeros((folds.max() + 1, labels.max() + 1), int)
    np.add.at(counts, (folds, labels), 1)
    return counts


def stays_together(sides, units):
    return len(set(zip(units, sides, strict=True))) == len(set(units))


@pytest.mark.parametrize("grouped", [False, True])
def test_units_stay_whole_whatever_the_order_and_numbering(grouped):
    for seed in range(25):
        random = np.random.default_rng(seed)
        labels = random.integers(4, size=120)
        groups = random.integers(30, size=120) if grouped else None
        keys = random.integers(1500, size=120).astype(np.uint64)
        order = random.permutation(120)
        renumbered = 7 * random.permutation(30)[groups][order] if grouped else None
        given, moved = (labels, groups, keys), (labels[order], renumbered, keys[order])
        for sides, again in (
            (assign_folds(*given, 5, seed), assign_folds(*moved, 5, seed)),
            (hold_out(*given, 0.3, 2, seed)[1], hold_out(*moved, 0.3, 2, seed)[1]),
        ):
            assert len(set(sides)) > 1
            assert stays_together(sides, keys)
            assert not grouped or stays_together(sides, groups)
            assert np.array_equal(sides[order], again)


def test_single_rows_are_balanced_to_within_one():
    labels = np.repeat(np.arange(5), [1, 3, 17, 42, 100])
    counts = table(assign_folds(labels, None, keys_of(163), 5), labels)
    assert np.ptp(counts, axis=0).max() == 1
    assert np.ptp(counts.sum(axis=1)) == 1


def test_groups_are_balanced_about_as_well_as_by_scikit_learn():
    ours = theirs = 0
    for seed in range(5):
        random = np.random.default_rng(seed)
        groups = np.repeat(np.arange(40), random.integers(1, 20, 40))
        labels = (groups + random.geometric(0.6, len(groups))) % 4
        reference = np.zeros_like(labels)
        for fold, (_, test) in enumerate(StratifiedGroupKFold(5).split(labels, labels, groups)):
            reference[test] = fold
        folds = assign_folds(labels, groups, keys_of(len(labels)), 5)
        ours += table(folds, labels).std(axis=0).mean()
        theirs += table(reference, labels).std(axis=0).mean()
    assert ours < 1.2 * theirs


@pytest.mark.parametrize("count", [1, 2, 3])
def test_few_groups_give_a_fold_each(count):
    folds = assign_folds(np.arange(12) // 6, np.arange(12) % count, keys_of(12), 5)
    assert set(folds) == set(range(count))


def test_a_blank_row_in_every_group_does_not_merge_them_all():
    groups, keys = np.arange(100) // 10, keys_of(100)
    keys[::10] = 0
    folds = assign_folds(np.arange(100) % 2, groups, keys, 5)
    assert np.bincount(folds).tolist() == [20] * 5
    assert stays_together(folds, groups)


def test_the_seed_changes_the_folds_and_strata_may_be_text():
    labels = np.array(["sit", "walk"] * 30)
    first, second = (assign_folds(labels, None, keys_of(60), 3, seed) for seed in (0, 1))
    assert 0.1 < np.mean(first == second) < 0.6


def test_holding_out_is_stratified_and_gives_every_row_the_same_chance():
    labels = np.repeat([0, 1, 2], [1, 8, 31])
    masks = np.array(hold_out(labels, None, keys_of(40), 0.25, 600))
    assert set(masks.sum(axis=1)) == {10}
    assert set(masks[:, labels == 1].sum(axis=1)) == {2}
    assert masks.mean(axis=0) == pytest.approx(0.25, abs=0.07)


def test_a_sample_has_a_few_of_every_class_and_the_rest_in_proportion():
    labels = np.repeat(np.arange(4), [1, 5, 1000, 3000])
    sample = stratified_sample(labels, keys_of(4006), 200)
    counts = np.bincount(labels[sample])
    assert len(sample) == 200 and (np.diff(sample) > 0).all()
    assert counts[0] == 1 and counts[1] >= 3 and 35 < counts[2] < 65
    assert sorted(labels[stratified_sample(labels, keys_of(4006), 2)]) == [0, 1, 2, 3]
    assert len(stratified_sample(labels, keys_of(4006), 5000)) == 4006


def test_a_sample_ignores_order_and_is_stable_under_appends():
    random = np.random.default_rng(0)
    labels, keys, order = random.geometric(0.5, 1100), keys_of(1100), random.permutation(1100)
    before = set(stratified_sample(labels[:1000], keys[:1000], 100))
    after = set(stratified_sample(labels, keys, 100))
    assert after == set(order[stratified_sample(labels[order], keys[order], 100)])
    assert len(after - before) < 25 and min(after - before) >= 1000
