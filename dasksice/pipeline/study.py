"""A question put to one data set: its labels and groups, the descriptors and the model settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dasksice.descriptors.base import Descriptor
from dasksice.descriptors.recipes import Recipe, default_recipes
from dasksice.errors import InputError, unknown
from dasksice.learning.confounds import Confounds
from dasksice.learning.folds import stratified_sample
from dasksice.learning.problem import balanced_importance
from dasksice.pipeline.cluster import Capacity
from dasksice.pipeline.cohort import Cohort
from dasksice.pipeline.extract import identity
from dasksice.pipeline.sizing import Shape, Sizing
from dasksice.settings.model import ModelSettings
from dasksice.store.fingerprints import fingerprint
from dasksice.store.sequences import SequenceStore

# Raise it whenever the same settings start to give another model: it keys the cache.
TRAINING_VERSION = 2


@dataclass(frozen=True, eq=False)
class Study:
    """With no `descriptors`, it uses the default recipe."""

    cohort: Cohort
    descriptors: Sequence[Descriptor]
    settings: ModelSettings
    site: str | None = None
    confounds: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in self.confound_columns:
            if name not in self.store.table:
                place = "data.site" if name == self.site else "data.confounds"
                raise InputError(f"{place}: {unknown('column', name, self.store.table)}")
        if self.settings.remove_confounds and not self.confound_columns:
            raise InputError("model.remove_confounds needs data.site or data.confounds")
        skeleton = self.store.schema.skeleton
        if self.settings.mirror and not (skeleton and skeleton.pairs):
            raise InputError("model.mirror needs a skeleton layout with left and right `pairs`")

    @property
    def store(self) -> SequenceStore:
        return self.cohort.store

    @cached_property
    def confound_columns(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.site, *self.confounds])))

    def confounds_of(self, train: np.ndarray) -> Confounds:
        columns = {name: self.store.table[name].to_numpy()[train] for name in self.confound_columns}
        return Confounds.learn(columns, self.site)

    def importance(self, rows: np.ndarray) -> np.ndarray:
        """The weight of each row's class."""
        labels, given = self.cohort.labels[rows], self.settings.class_weight
        if given == "balanced":
            return balanced_importance(np.unique(labels, return_inverse=True)[1])
        names = list(map(str, self.cohort.classes.tolist()))
        if strangers := given.keys() - names:
            raise InputError(f"model.class_weight: {unknown('class', min(strangers), names)}")
        return np.array([given.get(name, 1.0) for name in names])[labels]

    @property
    def copies(self) -> int:
        """How many examples each training row makes."""
        return 2 if self.settings.mirror else 1

    def sample(self, rows: np.ndarray, count: int) -> np.ndarray:
        """At most `count` of these rows, but some of every class."""
        labels, keys = self.cohort.labels[rows], self.store.lots(rows)
        return rows[stratified_sample(labels, keys, count, self.settings.seed)]

    def recipes(self, train: np.ndarray) -> list[Recipe]:
        """The candidates for these training rows."""
        settings = self.settings
        recipes: Sequence[Recipe] = [Recipe("", tuple(self.descriptors))]
        if not self.descriptors:
            recipes = default_recipes(self.store.schema, len(train), settings.mirror is None)
        whiten = False if settings.learner == "sampled" else settings.whiten
        return [one if whiten is None else one._replace(whiten=whiten) for one in recipes]

    def sizing(self, recipe: Recipe, train: np.ndarray, capacity: Capacity) -> Sizing:
        shapes = [Shape(*descriptor.shape(self.store.schema)) for descriptor in recipe.descriptors]
        levels = sum(shape.levels for shape in shapes)
        if self.settings.level is not None and self.settings.level >= levels:
            raise InputError(f"model.level: the descriptors have {levels} levels, counted from 0")
        class_sizes = np.unique(self.cohort.labels[train], return_counts=True)[1]
        # One learner serves all the candidates.
        whiten = any(candidate.whiten for candidate in self.recipes(train))
        return Sizing(shapes, class_sizes * self.copies, self.settings, capacity, whiten)

    def key(self, train: np.ndarray, recipes: Sequence[Recipe]) -> str:
        """A fingerprint of all that training on these rows depends on, bar the settings."""
        cohort, schema = self.cohort, self.store.schema
        removed = self.settings.remove_confounds
        return fingerprint(
            TRAINING_VERSION,
            self.store.checksums[train],
            self.importance(train),
            np.unique(cohort.labels[train], return_inverse=True)[1],
            None
            if cohort.groups is None
            else np.unique(cohort.groups[train], return_inverse=True)[1],
            [
                (recipe.whiten, [(identity(one, schema), one.kernel) for one in recipe.descriptors])
                for recipe in recipes
            ],
            removed and self.confounds_of(train).design(self.store.table.iloc[train]),
        )
