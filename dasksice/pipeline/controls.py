"""Checks on what a score means: by site, against the confounds alone, by group, and by chance."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from dasksice.learning import nystrom
from dasksice.learning.comparison import paired_difference
from dasksice.learning.metrics import evaluate
from dasksice.pipeline.cohort import Cohort, encode
from dasksice.pipeline.evaluation import Predictions, Scored, cross_validate
from dasksice.pipeline.protocols import Fold, outer_folds
from dasksice.pipeline.study import Study
from dasksice.pipeline.workspace import Workspace
from dasksice.settings.split import Split


def by_site(predictions: Predictions, site: str) -> list[dict[str, Any]]:
    codes, names = encode(predictions.cohort.store, site, "data.site")
    sites = codes[predictions.rows]
    return [
        {"site": name, "rows": int(np.sum(sites == code)), **predictions.metrics(sites == code)}
        for code, name in enumerate(names.tolist())
        if code in sites
    ]


def confound_baseline(study: Study, predictions: Predictions) -> dict[str, Any]:
    """The same folds, scored by ridge regression on the confounds and no sequence at all.

    `gain` is the classifier's accuracy less this one. Unless its interval lies above zero, the
    confounds are enough to explain the score.
    """

    def scored(fold: Fold) -> Scored:
        design = study.confounds_of(fold.train).design(study.store.table)
        classes, labels = np.unique(study.cohort.labels[fold.train], return_inverse=True)
        importance = study.importance(fold.train)
        sums = nystrom.moments(design[fold.train], labels, importance, len(classes))
        solution = nystrom.solve(sums, len(classes), cost=1)
        return Scored.of(fold, study.cohort, design[fold.test] @ solution[:-1] + solution[-1], {})

    baseline = Predictions(study.cohort, [scored(one.fold) for one in predictions.folds])
    gain = compare(predictions, baseline)
    explains = gain["low"] <= 0
    return {
        "columns": study.confound_columns,
        **baseline.metrics(),
        "gain": gain,
        "explains": explains,
    }


def compare(ours: Predictions, theirs: Predictions) -> dict[str, float]:
    """The paired difference in accuracy of two classifiers of the same rows."""
    known = ours.truth >= 0
    # A row that is scored several times is still one piece of evidence.
    units = ours.rows if ours.groups is None else ours.groups
    right = [(one.predicted == one.truth)[known] for one in (ours, theirs)]
    return paired_difference(right[0], right[1], units[known])._asdict()


def pooled(scores: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first position of each group, and its mean scores."""
    _, first, codes, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    totals = np.zeros((len(first), scores.shape[1]))
    np.add.at(totals, codes, scores)
    return first, totals / sizes[:, None]


def labels_belong_to_groups(cohort: Cohort) -> bool:
    """Whether every group has one label throughout, as a diagnosis would."""
    if cohort.groups is None:
        return False
    known = cohort.labels >= 0
    return bool(pd.Series(cohort.labels[known]).groupby(cohort.groups[known]).nunique().max() == 1)


def by_group(predictions: Predictions) -> dict[str, Any] | None:
    """The metrics of one prediction a group, where groups have several rows and one label."""
    groups, cohort = predictions.groups, predictions.cohort
    if groups is None or not labels_belong_to_groups(cohort):
        return None
    first, scores = pooled(predictions.scores, groups)
    if len(first) == len(np.unique(predictions.rows)):
        return None
    truth = pd.Series(predictions.truth).groupby(groups).max().to_numpy()
    return {"column": cohort.group_column, "groups": len(first), **evaluate(truth, scores, None)}


def permutation_test(
    space: Workspace, study: Study, split: Split, observed: float, count: int
) -> dict[str, Any]:
    """Rerun the whole protocol, model selection included, on shuffled labels.

    Descriptors and distances do not depend on labels, so they come from the cache.
    """
    quiet, accuracies = space.silenced(), []
    with space.engine.progress.stage("permutations", count) as advance:
        for number in range(count):
            random = np.random.default_rng([split.seed, number])
            cohort = replace(study.cohort, labels=shuffled_labels(study, random))
            shuffled, folds = replace(study, cohort=cohort), outer_folds(split, cohort)
            predictions = cross_validate(quiet, shuffled, folds, alone=False)
            known = predictions.truth >= 0
            accuracies.append(float(np.mean((predictions.predicted == predictions.truth)[known])))
            advance()
    as_good = sum(accuracy >= observed - 1e-12 for accuracy in accuracies)
    return {"p_value": (1 + as_good) / (1 + count), "accuracies": accuracies}


def shuffled_labels(study: Study, random: np.random.Generator) -> np.ndarray:
    """Labels that belong to groups move between whole groups; others move within their group.

    They never leave their site, so a classifier that only recognises sites is not significant.
    """
    cohort = study.cohort
    rows = np.flatnonzero(cohort.labels >= 0)
    units, strata = np.arange(len(rows)), np.zeros(len(rows), np.int64)
    if cohort.groups is not None and labels_belong_to_groups(cohort):
        units = cohort.groups[rows]
    elif cohort.groups is not None:
        strata = cohort.groups[rows]
    sites = encode(study.store, study.site, "data.site")[0][rows] if study.site else 0 * strata
    _, first, codes = np.unique(units, return_index=True, return_inverse=True)
    keys = (strata[first], sites[first])
    moved = np.empty(len(first), np.int64)
    moved[np.lexsort(keys)] = cohort.labels[rows[first]][
        np.lexsort((random.random(len(first)), *keys))
    ]
    labels = cohort.labels.copy()
    labels[rows] = moved[codes]
    return labels
