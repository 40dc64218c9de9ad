"""One job from its data to its scores and model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dasksice.errors import InputError, some
from dasksice.learning.metrics import METRICS, confusion
from dasksice.learning.model import Model
from dasksice.pipeline import controls
from dasksice.pipeline.cohort import Cohort
from dasksice.pipeline.evaluation import Predictions, Scored, cross_validate
from dasksice.pipeline.extract import Extraction
from dasksice.pipeline.ingest import open_data
from dasksice.pipeline.protocols import Fold, check_folds, outer_folds
from dasksice.pipeline.study import Study
from dasksice.pipeline.training import Trainer
from dasksice.pipeline.workspace import Workspace
from dasksice.settings.job import Job
from dasksice.store.fingerprints import fingerprint
from dasksice.store.models import load_model, save_model


@dataclass(frozen=True, eq=False)
class Outcome:
    """`model` was trained on the rows `trained`. `metrics` is the content of metrics.json."""

    job: Job
    study: Study
    predictions: Predictions
    model: Model
    trained: np.ndarray
    metrics: dict[str, Any]


def open_study(space: Workspace, job: Job) -> tuple[Study, list[Fold]]:
    """Read the data, make the folds, and say what is amiss with them."""
    data, engine = job.data, space.engine

    def cohort_and_folds() -> tuple[Cohort, list[Fold]]:
        with engine.timed("ingest"):
            store = open_data(data, space.cache.url, engine)
        cohort = Cohort.of(store, data.label, data.group, engine.progress)
        folds = outer_folds(job.split, cohort)
        for finding in check_folds(folds, cohort):
            engine.progress.warn(finding)
        return cohort, folds

    cohort, folds = space.memo(fingerprint(data, job.split), cohort_and_folds)
    return Study(cohort, job.descriptor, job.model, data.site, data.confounds), folds


def final_rows(job: Job, study: Study, folds: list[Fold]) -> np.ndarray:
    """What the saved model trains on. Rows that the job names as its test set stay out."""
    named = job.split is None or job.split.test or job.split.train
    used = np.concatenate([fold.train if named else np.r_[fold.train, fold.test] for fold in folds])
    return np.unique(used[study.cohort.labels[used] >= 0])


def run_job(space: Workspace, job: Job) -> Outcome:
    """Score every fold, and train the final model, whose support vectors stay in the cache."""
    if job.evaluation.permutations and job.split is None:
        raise InputError("evaluation.permutations needs a [split] to score")
    study, folds = open_study(space, job)
    trained = final_rows(job, study, folds)
    Trainer(space, study, trained).learner  # noqa: B018  Refuses now what would not fit later.
    alone = len(folds) == 1 and len(folds[0].train) == len(trained)

    def final_model() -> Model:
        return load_model(Trainer(space, study, trained).model())

    if job.split is None:
        model = space.repairing(final_model)
        nothing = np.zeros((0, len(study.cohort.classes)))
        predictions = Predictions(study.cohort, [Scored(folds[0], nothing, dict(model.training))])
    else:
        predictions = cross_validate(space, study, folds, alone)
        model = space.repairing(final_model)

    metrics = summarise(predictions)
    metrics["training"] = model.training
    metrics["diagnostics"] = space.repairing(lambda: list(_diagnose(space, study, model, trained)))
    if metrics["accuracy"] is not None:
        metrics |= _controls(space, job, study, predictions, metrics["accuracy"])
    return Outcome(job, study, predictions, model, trained, metrics)


def save_outcome_model(space: Workspace, outcome: Outcome, url: str) -> None:
    """Copy the model out of the cache, which is the first time that all of it is read."""

    def copy() -> None:
        save_model(load_model(Trainer(space, outcome.study, outcome.trained).model()), url)

    space.repairing(copy)


def summarise(predictions: Predictions) -> dict[str, Any]:
    cohort = predictions.cohort
    return {
        **predictions.metrics(),
        "classes": cohort.classes.tolist(),
        "confusion": confusion(predictions.truth, predictions.predicted, cohort.classes).tolist(),
        "group": cohort.group_column,
        "sequences": len(cohort.store),
        "cleaning": dict(cohort.store.counts),
        "folds": [fold_summary(cohort, one) for one in predictions.folds if len(one.fold.test)],
    }


def fold_summary(cohort: Cohort, scored: Scored) -> dict[str, Any]:
    metrics, fold = Predictions(cohort, [scored]).metrics(), scored.fold
    chosen = ("validation_accuracy", "recipe", "width", "C", "learner")
    return {
        "fold": fold.name,
        "train": len(fold.train),
        "test": len(fold.test),
        **{name: metrics[name] for name in METRICS},
        **{name: scored.training[name] for name in chosen},
    }


def _diagnose(
    space: Workspace, study: Study, model: Model, rows: np.ndarray
) -> Iterator[dict[str, Any]]:
    """What each descriptor with weight noted of the training rows, by level."""
    for part in model.parts:
        noted = Extraction(space, study.store, part.descriptor, part.fitted).diagnostics(rows)
        summary: dict[str, Any] = {
            "descriptor": part.descriptor.model_dump(mode="json", exclude_none=True)
        }
        if "density" in noted:
            summary["density"] = noted["density"].mean(axis=0, dtype=np.float64).tolist()
        if "converged" in noted:
            failed = noted["converged"] < 1
            summary["unconverged"] = failed.sum(axis=0).tolist()
            if failed.any():
                ids = study.store.table["id"].to_numpy()[rows[failed.any(axis=1)]]
                space.engine.progress.warn(
                    f"{failed.sum():,} of {failed.size:,} {part.descriptor.kind} solves stopped "
                    f"short of the tolerance, in {some(ids)}; their last estimates are used"
                )
        yield summary


def _controls(
    space: Workspace, job: Job, study: Study, predictions: Predictions, accuracy: float
) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if by_group := controls.by_group(predictions):
        found["by_group"] = by_group
    if study.site:
        found["by_site"] = controls.by_site(predictions, study.site)
    if study.confound_columns:
        found["confound_baseline"] = baseline = controls.confound_baseline(study, predictions)
        if baseline["explains"]:
            space.engine.progress.warn(
                f"The confounds alone ({some(study.confound_columns)}) score "
                f"{baseline['accuracy']:.1%}, which is enough to explain the {accuracy:.1%}"
            )
    if job.split and (count := job.evaluation.permutations):
        found["permutation"] = controls.permutation_test(space, study, job.split, accuracy, count)
    return found
