"""One recipe on one set of training rows: its examples, their labels and their vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dasksice.descriptors.base import Descriptor
from dasksice.descriptors.recipes import Recipe
from dasksice.learning.confounds import Confounds
from dasksice.learning.folds import assign_folds
from dasksice.learning.problem import Problem
from dasksice.pipeline.extract import Extraction, learn
from dasksice.pipeline.sizing import WHITENING_ROWS, Shape, Sizing, block_rows
from dasksice.pipeline.study import Study
from dasksice.pipeline.vectors import Removal, Source, cut
from dasksice.pipeline.workspace import Workspace


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """`rows` are sorted positions in the store."""

    space: Workspace
    study: Study
    recipe: Recipe
    rows: np.ndarray

    @cached_property
    def sizing(self) -> Sizing:
        return self.study.sizing(self.recipe, self.rows, self.space.capacity)

    @cached_property
    def confounds(self) -> Confounds:
        """Those that are removed from the vectors."""
        removed = self.study.settings.remove_confounds
        return self.study.confounds_of(self.rows) if removed else Confounds()

    @cached_property
    def sources(self) -> list[Source]:
        return [self._source(descriptor) for descriptor in self.recipe.descriptors]

    def block_rows(self, shapes: Sequence[Shape], rows: int) -> int:
        return block_rows(shapes, rows, self.space.capacity.task_room)

    def examples(self, rows: np.ndarray) -> np.ndarray:
        """These rows, followed by their mirror images if the job asks for them."""
        return np.concatenate([rows + n * len(self.study.store) for n in range(self.study.copies)])

    def problem(self, rows: np.ndarray) -> Problem:
        """For `examples(rows)`. A mirror image shares the fold of its row, and is never scored."""
        study, cohort, settings = self.study, self.study.cohort, self.study.settings
        labels = np.unique(cohort.labels[rows], return_inverse=True)[1]
        groups = None if cohort.groups is None else cohort.groups[rows]
        folds = assign_folds(labels, groups, study.store.lots(rows), settings.folds, settings.seed)
        copied = np.tile(np.arange(len(rows)), study.copies)
        whiten_on = None
        if self.recipe.whiten:
            whiten_on = np.isin(rows, study.sample(rows, WHITENING_ROWS // study.copies))[copied]
        return Problem(
            labels[copied],
            study.importance(rows)[copied],
            folds[copied],
            self.space.spread,
            slice(len(rows)),
            whiten_on,
        )

    def _source(self, descriptor: Descriptor) -> Source:
        space, store = self.space, self.study.store
        fitted = learn(space, store, descriptor, self.rows)
        source = Source(Extraction(space, store, descriptor, fitted))
        if not self.confounds.terms:
            return source
        design = self.confounds.design(store.table)
        # The columns have mean zero over these rows, so least squares needs no intercept.
        shares = np.linalg.pinv(design[self.rows].astype(np.float64), rcond=1e-5).astype(np.float32)
        runs = cut(self.rows, self.block_rows([Shape(*source.extraction.shape)], len(self.rows)))
        family = space.cache.family("learn", "confounds", source.extraction.family.key)
        (effects,) = source.mix(runs, source.levels, [shares], family)
        return Source(source.extraction, Removal(design, effects))
