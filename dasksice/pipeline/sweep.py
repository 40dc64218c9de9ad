"""Running every point of a grid, and comparing them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dasksice.errors import InputError, RunError
from dasksice.learning.comparison import holm, mean_ranks
from dasksice.pipeline.controls import compare
from dasksice.pipeline.evaluation import Predictions, cross_validate
from dasksice.pipeline.grid import Point
from dasksice.pipeline.run import fold_summary, open_study
from dasksice.pipeline.workspace import Workspace
from dasksice.store.fingerprints import fingerprint
from dasksice.store.redaction import redact


@dataclass(frozen=True, eq=False)
class Result:
    """A point's predictions, or else the error that stopped it. Points are numbered from 1."""

    number: int
    choices: dict[str, str]
    predictions: Predictions | None
    error: str = ""


def run_points(space: Workspace, grid: Sequence[Point]) -> list[Result]:
    """A point that fails is recorded, and the rest go on, unless the cluster or disk has failed."""
    results, progress, quiet = [], space.engine.progress, space.silenced()
    with progress.stage("points", len(grid)) as advance:
        for number, (choices, file) in enumerate(grid, 1):
            try:
                job = file.job()
                if job.split is None:
                    raise InputError("a sweep compares scores, so it needs a [split]")
                study, folds = open_study(space, job)
                results.append(
                    Result(number, choices, cross_validate(quiet, study, folds, alone=False))
                )
            except (RunError, OSError):
                raise
            except Exception as error:
                kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
                results.append(Result(number, choices, None, redact(f"{kind}{error}")))
            advance()
    failed = [result for result in results if result.predictions is None]
    if len(failed) == len(results):
        raise InputError(f"every point failed; the first with: {failed[0].error}")
    for result in failed:
        progress.warn(f"Point {result.number} ({_caption(result.choices)}) failed: {result.error}")
    return results


def results_table(results: Sequence[Result]) -> pd.DataFrame:
    """A row for each point and fold, or one with the error."""
    rows = []
    for result in results:
        point, scored = {"point": result.number, **result.choices}, result.predictions
        folds = [fold_summary(scored.cohort, one) for one in scored.folds] if scored else [{}]
        rows += [point | fold | {"error": result.error} for fold in folds]
    table = pd.DataFrame(rows).convert_dtypes()
    return table[[*table.columns.drop("error"), "error"]]


def summarise_sweep(results: Sequence[Result]) -> dict[str, Any]:
    """Points that score the same rows form a data set; what varies among them is the method."""
    sets: defaultdict[str, list[tuple[Result, Predictions]]] = defaultdict(list)
    for result in results:
        if result.predictions is not None:
            sets[_question(result.predictions)].append((result, result.predictions))
    axes = list(results[0].choices)

    def values(axis: str, members: Sequence[tuple[Result, Predictions]]) -> set[str]:
        return {result.choices[axis] for result, _ in members}

    everyone = [member for members in sets.values() for member in members]
    naming = [
        axis
        for axis in axes
        if len(values(axis, everyone)) > 1 and all(len(values(axis, m)) == 1 for m in sets.values())
    ]
    data_sets = [_compare(members, naming) for members in sets.values()]
    accuracies = pd.DataFrame(
        [{p["method"]: p["accuracy"] for p in s["points"]} for s in data_sets]
    )
    ranks = mean_ranks(accuracies.to_numpy(float))
    ranking = [
        {"method": method, "mean_rank": float(rank), "data_sets": int(accuracies[method].count())}
        for rank, method in sorted(zip(ranks, accuracies, strict=True), key=lambda pair: pair[0])
    ]
    failed = [
        {"point": r.number, "choices": r.choices, "error": r.error} for r in results if r.error
    ]
    return {"data_sets": data_sets, "ranking": ranking, "failed": failed}


def _question(predictions: Predictions) -> str:
    ids = predictions.cohort.store.table["id"].to_numpy()[predictions.rows].tolist()
    classes = predictions.cohort.classes.tolist()
    return fingerprint(ids, classes, predictions.truth, predictions.fold_names.tolist())


def _compare(
    members: Sequence[tuple[Result, Predictions]], naming: Sequence[str]
) -> dict[str, Any]:
    """The headline takes each fold from the point that did best on that fold's training rows."""
    results, scored = zip(*members, strict=True)
    validated = np.array(
        [[f.training["validation_accuracy"] or 0 for f in one.folds] for one in scored]
    )
    winners = validated.argmax(axis=0)
    chosen = Predictions(
        scored[0].cohort, [scored[n].folds[fold] for fold, n in enumerate(winners)]
    )
    differences = [compare(one, chosen) for one in scored]
    adjusted = holm([difference["p_value"] for difference in differences])
    points = [
        {
            "point": result.number,
            "choices": result.choices,
            "method": _caption({k: v for k, v in result.choices.items() if k not in naming}),
            "validation_accuracy": float(validated[n].mean()),
            "chosen_in_folds": int(np.sum(winners == n)),
            **scored[n].metrics(),
            "against_headline": differences[n] | {"adjusted_p_value": float(adjusted[n])},
        }
        for n, result in enumerate(results)
    ]
    return {
        "name": _caption({axis: results[0].choices[axis] for axis in naming}),
        "headline": chosen.metrics(),
        "points": sorted(points, key=lambda point: -point["validation_accuracy"]),
    }


def _caption(choices: dict[str, str]) -> str:
    return ", ".join(f"{axis} = {choice}" for axis, choice in choices.items())
