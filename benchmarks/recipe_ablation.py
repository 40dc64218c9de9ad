"""What each ingredient of the default recipe adds, by cross-validation within the training rows.

The default runs whole in each fold. Its variants start from the candidate it chose most often.
"""

import shutil
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import combinations
from math import prod
from typing import Any
from unittest.mock import patch

import numpy as np
from harness import print_table
from recipe_sets import opened
from scipy.special import expit

from dasksice.descriptors import Descriptor
from dasksice.descriptors.covariance import Covariance
from dasksice.descriptors.either_side import EitherSide
from dasksice.descriptors.moments import MomentDescriptor
from dasksice.descriptors.recipes import Recipe
from dasksice.descriptors.sice import Sice
from dasksice.learning.folds import assign_folds, stratified_sample
from dasksice.pipeline.evaluation import Predictions, cross_validate
from dasksice.pipeline.protocols import Fold
from dasksice.pipeline.study import Study
from dasksice.settings.model import ModelSettings

Change = Callable[[Descriptor], Descriptor]

MOST_ROWS, FOLDS, HELD_OUT = 800, 5, 2
# A margin of this share of the typical one counts as about a quarter of an error.
NARROW = 0.15
BOUND_ALONE = "The bound alone"
SWITCHED_OFF: dict[str, dict[str, Any]] = {
    "Time by the clock": {"pace": 0},
    "Speeds uncompressed": {"speed_power": 1},
    "No amplitudes": {"amplitude": 0},
    "One lag": {"lags": (1,)},
}


def inner_folds(study: Study, train: np.ndarray) -> list[Fold]:
    """Every way to hold out two of five folds, as one pass over a small set is mostly chance."""
    labels, groups, keys = study.cohort.labels, study.cohort.groups, study.store.checksums
    rows = train[stratified_sample(labels[train], keys[train], MOST_ROWS)]
    dealt = assign_folds(labels[rows], None if groups is None else groups[rows], keys[rows], FOLDS)
    count = dealt.max() + 1
    masks = [np.isin(dealt, out) for out in combinations(range(count), min(HELD_OUT, count - 1))]
    return [Fold(f"{n}", rows[~mask], rows[mask]) for n, mask in enumerate(masks)]


def inner(descriptor: Descriptor) -> Any:
    return descriptor.of if isinstance(descriptor, EitherSide) else descriptor


def altered(descriptors: Sequence[Descriptor], change: Change) -> list[Descriptor]:
    """The same, with `change` made to each one, or to the one that it wraps."""
    return [
        EitherSide(of=change(one.of)) if isinstance(one, EitherSide) else change(one)
        for one in descriptors
    ]


def caption(descriptor: Descriptor) -> str:
    steps = inner(descriptor).prepare
    return inner(descriptor).kind + " of distances" * steps.distances + " of bones" * steps.bones


def ridged(descriptor: Descriptor) -> Descriptor:
    if not isinstance(descriptor, Sice):
        return descriptor
    shared = descriptor.model_dump(include=set(MomentDescriptor.model_fields) - {"kind"})
    return Covariance(ridges=descriptor.grid, **shared)


def switched(settings: dict[str, Any], descriptor: Descriptor) -> Descriptor:
    applies = isinstance(descriptor, MomentDescriptor) and descriptor.scale != "correlation"
    return descriptor.model_copy(update=settings) if applies else descriptor


def variants(recipe: Recipe) -> Iterator[tuple[str, Sequence[Descriptor], dict[str, Any]]]:
    """Each one's name, descriptors and model settings."""
    chosen = recipe.descriptors
    yield "Chosen candidate", chosen, {}
    yield "Uniform weights", chosen, {"weights": "emk"}
    yield "Best single level", chosen, {"weights": "single"}
    yield BOUND_ALONE, chosen, {}
    yield "No whitening", chosen, {"whiten": False}
    if isinstance(chosen[0], EitherSide):
        yield "Sides kept apart", list(map(inner, chosen)), {}
    yield "Ridges in place of SICE", altered(chosen, ridged), {}
    for name, settings in SWITCHED_OFF.items():
        if (changed := altered(chosen, partial(switched, settings))) != list(chosen):
            yield name, changed, {}
    for left_out in chosen if len(chosen) > 1 else ():
        yield f"Without {caption(left_out)}", [one for one in chosen if one != left_out], {}


@contextmanager
def uneven() -> Iterator[None]:
    """Training with no pull towards equal shares, kept apart in the cache."""
    with (
        patch("dasksice.learning.radius_margin.EVENNESS", 0),
        patch("dasksice.pipeline.study.TRAINING_VERSION", "uneven"),
    ):
        yield


def costs(study: Study, rows: np.ndarray, recipe: Recipe) -> Iterator[str]:
    schema, sample = study.store.schema, study.store.rows(rows[:256]).read()
    for descriptor in recipe.descriptors:
        fitted, start = descriptor.fit(sample, schema), time.thread_time()
        for sequence in sample[:40]:
            descriptor.transform(sequence, schema, fitted)
        milliseconds = 1e3 * (time.thread_time() - start) / 40
        yield f"{caption(descriptor)} {milliseconds:.1f} ms, {prod(descriptor.shape(schema)):,}"


def error(predictions: Predictions) -> np.ndarray:
    """In percent: the plain error, and a smooth one in which a near-tie counts about half."""
    own = np.arange(len(predictions.truth)), predictions.truth
    rivals = predictions.scores.copy()
    rivals[own] = -np.inf
    margins = predictions.scores[own] - rivals.max(axis=1)
    typical = np.abs(margins[np.isfinite(margins)]).mean()
    wrong = predictions.predicted != predictions.truth
    return 100 * np.mean([wrong, expit(-margins / (NARROW * typical))], axis=1)


def ablate(names: Sequence[str], cache: str) -> None:
    """Print each variant's error in percent, and its mean change from the chosen candidate's."""
    errors: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    spent = []
    for name in names:
        with opened(name, cache) as (space, study, (first, *_)):
            folds = inner_folds(study, first.train)
            whole = cross_validate(space, study, folds, alone=False)
            errors["Default"][name] = error(whole)
            ((winner, _),) = Counter(fold.training["recipe"] for fold in whole.folds).most_common(1)
            recipe = next(one for one in study.recipes(folds[0].train) if one.name == winner)
            for variant, descriptors, model in variants(recipe):
                settings = ModelSettings.parse({"whiten": recipe.whiten} | model)
                varied = replace(study, descriptors=descriptors, settings=settings)
                with uneven() if variant == BOUND_ALONE else nullcontext():
                    errors[variant][name] = error(cross_validate(space, varied, folds, alone=False))
            # Descriptors are fitted anew in each fold, so each set leaves gigabytes behind.
            for stage in ("extract", "gather", "kernel"):
                shutil.rmtree(f"{cache}/{stage}", ignore_errors=True)
            spent.append([name, winner, "; ".join(costs(study, first.train, recipe))])

    def row(variant: str, found: dict[str, np.ndarray]) -> list[str]:
        changes = [found[name] - errors["Chosen candidate"][name] for name in found]
        cells = [f"{found[name][0]:.1f}" if name in found else "" for name in names]
        return [variant, *cells, *(f"{change:+.2f}" for change in np.mean(changes, axis=0))]

    print_table(["Error, %", *names, "Change", "Smooth"], [row(*each) for each in errors.items()])
    print()
    print_table(["Set", "Chosen", "Time and numbers a sequence"], spent)
