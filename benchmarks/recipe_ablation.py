"""What each ingredient of the default recipe adds, by cross-validation within the training rows.

The default runs whole in each fold. Its variants start from the candidate it chose most often.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
from harness import print_table
from recipe_sets import opened

from dasksice.descriptors import Descriptor
from dasksice.descriptors.covariance import Covariance
from dasksice.descriptors.moments import MomentDescriptor
from dasksice.descriptors.recipes import Recipe
from dasksice.descriptors.sice import Sice
from dasksice.learning.folds import assign_folds, stratified_sample
from dasksice.pipeline.evaluation import Predictions, cross_validate
from dasksice.pipeline.protocols import Fold
from dasksice.pipeline.study import Study
from dasksice.settings.model import ModelSettings

MOST_ROWS, FOLDS = 800, 5
SWITCHED_OFF: dict[str, dict[str, Any]] = {
    "Time by the clock": {"pace": 0},
    "Speeds uncompressed": {"speed_power": 1},
    "No amplitudes": {"amplitude": 0},
    "One lag": {"lags": (1,)},
}


def inner_folds(study: Study, train: np.ndarray) -> list[Fold]:
    labels, groups, keys = study.cohort.labels, study.cohort.groups, study.store.checksums
    rows = train[stratified_sample(labels[train], keys[train], MOST_ROWS)]
    dealt = assign_folds(labels[rows], None if groups is None else groups[rows], keys[rows], FOLDS)
    return [Fold(f"{k}", rows[dealt != k], rows[dealt == k]) for k in np.unique(dealt)]


def caption(descriptor: Any) -> str:
    steps = descriptor.prepare
    return descriptor.kind + " of distances" * steps.distances + " of bones" * steps.bones


def ridged(descriptor: Descriptor) -> Descriptor:
    if not isinstance(descriptor, Sice):
        return descriptor
    shared = descriptor.model_dump(include=set(MomentDescriptor.model_fields) - {"kind"})
    return Covariance(ridges=descriptor.grid, **shared)


def switched(descriptor: Descriptor, settings: dict[str, Any]) -> Descriptor:
    applies = isinstance(descriptor, MomentDescriptor) and descriptor.scale != "correlation"
    return descriptor.model_copy(update=settings) if applies else descriptor


def variants(recipe: Recipe) -> Iterator[tuple[str, Sequence[Descriptor], dict[str, Any]]]:
    """Each one's name, descriptors and model settings."""
    chosen = recipe.descriptors
    yield "Chosen candidate", chosen, {}
    yield "Uniform weights", chosen, {"weights": "emk"}
    yield "Best single level", chosen, {"weights": "single"}
    yield "Ridges in place of SICE", [ridged(one) for one in chosen], {}
    for name, settings in SWITCHED_OFF.items():
        yield name, [switched(one, settings) for one in chosen], {}
    yield "No mirroring", chosen, {"mirror": False}
    for left_out in chosen if len(chosen) > 1 else ():
        yield f"Without {caption(left_out)}", [one for one in chosen if one != left_out], {}


def costs(study: Study, rows: np.ndarray, recipe: Recipe) -> Iterator[str]:
    schema, sample = study.store.schema, study.store.rows(rows[:256]).read()
    for descriptor in recipe.descriptors:
        fitted, start = descriptor.fit(sample, schema), time.thread_time()
        for sequence in sample[:40]:
            descriptor.transform(sequence, schema, fitted)
        milliseconds = 1e3 * (time.thread_time() - start) / 40
        yield f"{caption(descriptor)} {milliseconds:.1f} ms, {prod(descriptor.shape(schema)):,}"


def error(predictions: Predictions) -> float:
    return 100 * float(np.mean(predictions.predicted != predictions.truth))


def ablate(names: Sequence[str], cache: str) -> None:
    """Print each variant's error in percent, and its mean change from the chosen candidate's."""
    errors: dict[str, dict[str, float]] = defaultdict(dict)
    spent = []
    for name in names:
        with opened(name, cache) as (space, study, (first, *_)):
            folds = inner_folds(study, first.train)
            whole = cross_validate(space, study, folds, alone=False)
            errors["Default"][name] = error(whole)
            ((winner, _),) = Counter(fold.training["recipe"] for fold in whole.folds).most_common(1)
            recipe = next(one for one in study.recipes(folds[0].train) if one.name == winner)
            for variant, descriptors, model in variants(recipe):
                settings = ModelSettings.parse({"mirror": recipe.mirror} | model)
                altered = replace(study, descriptors=descriptors, settings=settings)
                errors[variant][name] = error(cross_validate(space, altered, folds, alone=False))
            spent.append([name, winner, "; ".join(costs(study, first.train, recipe))])

    def row(variant: str, found: dict[str, float]) -> list[str]:
        change = np.mean([found[name] - errors["Chosen candidate"][name] for name in found])
        cells = [f"{found[name]:.1f}" if name in found else "" for name in names]
        return [variant, *cells, f"{change:+.2f}"]

    print_table(["Error, %", *names, "Change"], [row(*each) for each in errors.items()])
    print()
    print_table(["Set", "Chosen", "Time and numbers a sequence"], spent)
