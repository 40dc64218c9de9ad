"""Scores of a classifier, with 95% intervals that respect groups.

Every score is a mean of ratios, so the jackknife, which leaves out one whole group at a time, has a
closed form. Its variance sets the number of independent trials that the rows are worth, and the
interval is Wilson's for that number. Nothing is random.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from dasksice.learning.folds import codes

METRICS = ("accuracy", "balanced_accuracy", "macro_f1", "auc")
NORMAL_QUANTILE = 1.959963984540054
# With this many errors, the measured variance and the assumed one count equally.
EVEN_TRUST_ERRORS = 2


class Estimate(NamedTuple):
    """A score, and how far it moves when each group in turn is left out."""

    value: float
    shifts: np.ndarray

    def margin(self, groups_worth: float) -> float:
        """The half-width of the jackknife's 95% Student interval.

        Groups of unequal size give fewer degrees of freedom than their number; see `worth`.
        """
        count = len(self.shifts)
        if count < 2:
            return 0.0
        quantile = stdtrit(max(groups_worth - 1, 1), 0.975)
        # Sorted, so that rounding does not depend on how the groups are numbered.
        return float(quantile * np.sqrt((count - 1) * np.sort(self.shifts).var()))


def evaluate(
    truth: np.ndarray,
    scores: np.ndarray,
    groups: np.ndarray | None,
    rows: np.ndarray | None = None,
) -> dict[str, Any]:
    """Each of `METRICS` in 0..1, and under `intervals` its [low, high]; None where undefined.

    `truth` has class codes, with -1 for rows to ignore. `scores` is (rows, classes), with -inf for
    classes that a row's fold did not train on; the prediction is the first highest. `rows` says
    which row each is, for protocols that score a row more than once: repeats are no new evidence.
    """
    known = truth >= 0
    if not known.any():
        return {**dict.fromkeys(METRICS), "intervals": dict.fromkeys(METRICS)}
    truth, scores = truth[known], scores[known]
    rows = np.arange(len(truth)) if rows is None else codes(rows[known])
    groups = independent_units(None if groups is None else groups[known], rows)
    predicted = scores.argmax(axis=1)
    correct = predicted == truth
    estimates = {
        "accuracy": mean_rate(correct, np.zeros_like(truth), groups),
        "balanced_accuracy": mean_rate(correct, truth, groups),
        # F1 is the rate of success over a class's true rows and its predicted rows together.
        "macro_f1": mean_rate(np.tile(correct, 2), np.r_[truth, predicted], np.tile(groups, 2)),
        "auc": _macro_auc(truth, scores, groups),
    }
    result: dict[str, Any] = dict.fromkeys(METRICS)
    intervals: dict[str, Any] = dict.fromkeys(METRICS)
    for name, estimate in estimates.items():
        if estimate is not None:
            strata = np.zeros_like(truth) if name == "accuracy" else truth
            best, worst = worth(strata, rows), worth(strata, groups)
            # An AUC averages over pairs, so it can vary less than any rate over as many rows.
            trials = min(_trials(estimate, best, worst), np.inf if name == "auc" else best)
            result[name], intervals[name] = estimate.value, _wilson(estimate.value, trials)
    return result | {"intervals": intervals}


def confusion(truth: np.ndarray, predicted: np.ndarray, classes: int | np.ndarray) -> np.ndarray:
    """Counts with a row for each true class and a column for each predicted one.

    `classes` are the classes or their number. Rows whose truth is -1 are ignored.
    """
    count = classes if isinstance(classes, int) else len(classes)
    known = truth >= 0
    cells = truth[known].astype(np.int64) * count + predicted[known]
    return np.bincount(cells, minlength=count * count).reshape(count, count)


def independent_units(groups: np.ndarray | None, rows: np.ndarray) -> np.ndarray:
    """Codes of the groups, or `rows` where there are not two groups to compare."""
    return rows if groups is None or groups.min() == groups.max() else codes(groups)


def mean_rate(values: np.ndarray, strata: np.ndarray, groups: np.ndarray) -> Estimate:
    """The mean over strata of each stratum's mean value. `groups` are codes from 0."""
    width = int(strata.max()) + 1
    cells, row_cells = np.unique(groups * width + strata, return_inverse=True)
    cell_groups, cell_strata = np.divmod(cells, width)
    sums, sizes = np.bincount(strata, values), np.bincount(strata)
    shifts = _shifts(
        sums[cell_strata],
        sizes[cell_strata],
        np.bincount(row_cells, values),
        np.bincount(row_cells),
    )
    rates = sums[sizes > 0] / sizes[sizes > 0]
    return Estimate(float(rates.mean()), np.bincount(cell_groups, shifts) / len(rates))


def worth(strata: np.ndarray, units: np.ndarray) -> float:
    """The trials that a mean over strata is worth if each unit is all right or all wrong (Kish)."""
    weights = np.sort(np.bincount(units, 1 / np.bincount(strata)[strata]))
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _shifts(
    total: np.ndarray, count: np.ndarray | int, sums: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """How the mean `total / count` moves without each part; not at all if nothing would be left."""
    return (total * sizes - sums * count) / (count * np.maximum(count - sizes, 1))


def _macro_auc(truth: np.ndarray, scores: np.ndarray, groups: np.ndarray) -> Estimate | None:
    """The mean over classes of one against the rest, among the rows with a score for it."""
    count = groups.max() + 1
    areas, shifts = [], np.zeros(count)
    for label in np.unique(truth):
        column = np.ascontiguousarray(scores[:, label])
        order = np.argsort(column)
        order = order[column[order] > -np.inf]
        is_positive = truth[order] == label
        positives, negatives = order[is_positive], order[~is_positive]
        if not len(positives) or not len(negatives):
            continue
        # Each row's count of pairs in the right order: DeLong's components of the variance.
        wins = _below(column[positives], column[negatives])
        losses = len(positives) - _below(column[negatives], column[positives])
        areas.append(wins.sum() / (len(positives) * len(negatives)))
        for side, pairs, rivals in ((positives, wins, negatives), (negatives, losses, positives)):
            owners = groups[side]
            sums, sizes = np.bincount(owners, pairs, count), np.bincount(owners, minlength=count)
            shifts += _shifts(pairs.sum(), len(side), sums, sizes) / len(rivals)
    return Estimate(float(np.mean(areas)), shifts / len(areas)) if areas else None


def _below(values: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """How many of the sorted `rivals` are below each value, a tie counting a half."""
    return (rivals.searchsorted(values, "left") + rivals.searchsorted(values, "right")) / 2


def _trials(estimate: Estimate, best: float, worst: float) -> float:
    """The number of independent trials that would vary as much as the estimate does.

    A handful of errors says little about how errors cluster, and none says nothing. So the variance
    leans on an assumed one: that of a count midway, in ratio, between the `best` and `worst` cases.
    """
    spread = estimate.value * (1 - estimate.value)
    measured = (estimate.margin(worst) / NORMAL_QUANTILE) ** 2
    assumed = 1 / np.sqrt(best * worst)
    errors = best * spread
    return float((errors + EVEN_TRUST_ERRORS) / (best * measured + EVEN_TRUST_ERRORS * assumed))


def _wilson(rate: float, trials: float) -> list[float]:
    pull = NORMAL_QUANTILE**2 / trials
    centre = (rate + pull / 2) / (1 + pull)
    margin = (pull * rate * (1 - rate) + pull**2 / 4) ** 0.5 / (1 + pull)
    return [min(rate, max(0.0, centre - margin)), max(rate, min(1.0, centre + margin))]
