"""Scores of the test rows of every fold, each by a classifier that saw only its training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from dasksice.learning.metrics import evaluate
from dasksice.pipeline.cohort import Cohort
from dasksice.pipeline.protocols import Fold
from dasksice.pipeline.study import Study
from dasksice.pipeline.training import Trainer
from dasksice.pipeline.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Scored:
    """(test rows, classes) scores, with -inf for a class that the fold did not train on."""

    fold: Fold
    scores: np.ndarray
    training: dict[str, Any]

    @classmethod
    def of(
        cls, fold: Fold, cohort: Cohort, trained: np.ndarray, training: dict[str, Any]
    ) -> "Scored":
        """From scores of the trained classes alone."""
        scores = np.full((len(fold.test), len(cohort.classes)), -np.inf)
        scores[:, np.unique(cohort.labels[fold.train])] = trained
        return cls(fold, scores, training)


@dataclass(frozen=True, eq=False)
class Predictions:
    """The folds joined, in store order. Some protocols score a row in several folds."""

    cohort: Cohort
    folds: Sequence[Scored]

    @cached_property
    def _order(self) -> np.ndarray:
        return np.concatenate([scored.fold.test for scored in self.folds]).argsort(kind="stable")

    @cached_property
    def rows(self) -> np.ndarray:
        return np.concatenate([scored.fold.test for scored in self.folds])[self._order]

    @cached_property
    def scores(self) -> np.ndarray:
        return np.vstack([scored.scores for scored in self.folds])[self._order]

    @property
    def fold_names(self) -> np.ndarray:
        folds = [scored.fold for scored in self.folds]
        return np.repeat([fold.name for fold in folds], [len(f.test) for f in folds])[self._order]

    @property
    def truth(self) -> np.ndarray:
        return self.cohort.labels[self.rows]

    @property
    def predicted(self) -> np.ndarray:
        return self.scores.argmax(axis=1)

    @property
    def groups(self) -> np.ndarray | None:
        return None if self.cohort.groups is None else self.cohort.groups[self.rows]

    def metrics(self, kept: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        groups = None if self.groups is None else self.groups[kept]
        return evaluate(self.truth[kept], self.scores[kept], groups, self.rows[kept])


def cross_validate(
    space: Workspace, study: Study, folds: Sequence[Fold], alone: bool
) -> Predictions:
    """Train and score every fold. One that is `alone` is scored by its model, as new data are."""
    union = np.unique(np.concatenate([fold.train for fold in folds]))
    worth_sharing = len(union) ** 2 <= sum(len(fold.train) ** 2 for fold in folds)
    scored = []
    for fold in folds:
        if len(folds) > 1:
            space.engine.progress.say(f"Scoring {fold.name}")
        pool = None if alone else union if worth_sharing else fold.train
        scored.append(space.repairing(partial(_score, space, study, fold, pool)))
    return Predictions(study.cohort, scored)


def _score(space: Workspace, study: Study, fold: Fold, pool: np.ndarray | None) -> Scored:
    trainer, store = Trainer(space, study, fold.train), study.store
    if pool is None:
        return Scored.of(fold, study.cohort, *trainer.scores(fold.test, None))
    removed = study.settings.remove_confounds
    design = removed and study.confounds_of(fold.train).design(store.table.iloc[fold.test])
    block = space.cache.family("scores", "folds").block(
        trainer.key, store.checksums[fold.test], design
    )
    if not block.is_finished():
        block.write(*trainer.scores(fold.test, pool))
    return Scored.of(fold, study.cohort, block.read(), block.notes() or {})
