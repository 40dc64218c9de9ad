"""One recipe on one set of training rows: its examples, their labels and their vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dasksice.descriptors.base import Descriptor
from dasksice.descriptors.recipes import Recipe
from dasksice.learning.confounds import Confounds
from dasksice.learning.folds import assign_folds, stratified_sample
from dasksice.learning.problem import Problem
from dasksice.pipeline.extract import Extraction, learn
from dasksice.pipeline.sizing import Shape, Sizing, block_rows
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
        """These rows, followed by their mirror images if the recipe has them."""
        return np.r_[rows, rows + len(self.study.store)] if self.recipe.mirror else rows

    def sample(self) -> np.ndarray:
        """As many rows as the driver can learn weights on, from every class."""
        labels, keys = self.study.cohort.labels[self.rows], self.study.store.lots(self.rows)
        count = self.sizing.sample // (1 + self.recipe.mirror)
        return self.rows[stratified_sample(labels, keys, count, self.study.settings.seed)]

    def problem(self, rows: np.ndarray) -> Problem:
        """For `examples(rows)`. A mirror image shares the fold of its row, and is never scored."""
        cohort, settings = self.study.cohort, self.study.settings
        labels = np.unique(cohort.labels[rows], return_inverse=True)[1]
        groups = None if cohort.groups is None else cohort.groups[rows]
        keys = self.study.store.lots(rows)
        folds = assign_folds(labels, groups, keys, settings.folds, settings.seed)
        copied = np.tile(np.arange(len(rows)), 1 + self.recipe.mirror)
        importance = self.study.importance(rows)[copied]
        return Problem(
            labels[copied], importance, folds[copied], self.space.spread, slice(len(rows))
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
        return Source(
            source.extraction, Removal(design, source.mix(runs, source.levels, shares, family))
        )
