"""Training on one set of rows, and scoring others with the result."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dasksice.descriptors.recipes import Recipe, choose_recipe
from dasksice.learning.machine import LinearMachine, Machine
from dasksice.learning.model import Model, Part
from dasksice.learning.ranges import channel_ranges
from dasksice.learning.svm import train_svms
from dasksice.learning.tuning import Tuned
from dasksice.pipeline.extract import sample_of
from dasksice.pipeline.predict import score_cached
from dasksice.pipeline.sizing import CHOICE_ROWS, LEARNERS
from dasksice.pipeline.study import Study
from dasksice.pipeline.training.bench import Bench
from dasksice.pipeline.training.examples import TrainingSet
from dasksice.pipeline.training.fixed_size import train_fixed_size
from dasksice.pipeline.training.pairs import train_pairs
from dasksice.pipeline.training.record import Record, record
from dasksice.pipeline.training.support import keep_support
from dasksice.pipeline.training.weighted import LearnedKernel
from dasksice.pipeline.workspace import Workspace
from dasksice.settings.model import Learner
from dasksice.store import files, models
from dasksice.store.cache import Family
from dasksice.store.fingerprints import fingerprint


@dataclass(frozen=True, eq=False)
class Trainer:
    """Nothing it learns depends on any row outside `rows`."""

    space: Workspace
    study: Study
    rows: np.ndarray

    @cached_property
    def recipes(self) -> list[Recipe]:
        return self.study.recipes(self.rows)

    @cached_property
    def trainings(self) -> list[TrainingSet]:
        return [TrainingSet(self.space, self.study, recipe, self.rows) for recipe in self.recipes]

    @cached_property
    def learner(self) -> Learner:
        """That of the most demanding recipe, so that all are compared on the same rows."""
        learners = [training.sizing.learner() for training in self.trainings]
        return max(learners, key=LEARNERS.index)

    @cached_property
    def tuning_rows(self) -> np.ndarray:
        """Those that the weights are learned on."""
        if self.is_exact:
            return self.rows
        examples = min(training.sizing.sample for training in self.trainings)
        return self.study.sample(self.rows, examples // self.study.copies)

    @property
    def is_exact(self) -> bool:
        return self.learner in ("memory", "distributed")

    @cached_property
    def key(self) -> str:
        study = self.study
        inputs = study.key(self.rows, self.recipes), study.settings
        return fingerprint(*inputs, self.learner, len(self.tuning_rows))

    def model(self) -> str:
        """The location in the cache of the model, which is trained now unless it is there."""
        cohort, store = self.study.cohort, self.study.store
        classes = cohort.classes[np.unique(cohort.labels[self.rows])]
        inputs = (self.key, classes.tolist(), store.origin, self.study.confound_columns)
        family = self.space.cache.family("model", self.study.settings.weights, *inputs)
        if not models.is_whole(family.url):
            files.discard_if_garbled(family.url, models.FORMAT)
            self.space.engine.progress.say(self._announcement())
            models.save_model(self._train(family, classes), family.url)
        return family.url

    def scores(self, test: np.ndarray, pool: np.ndarray | None) -> tuple[np.ndarray, Record]:
        """(test, trained classes) scores, and the record of training.

        Given the `pool` of rows that other folds or points train on too, exact learners take the
        scores from the distances that they all share, and make no model.
        """
        if pool is None or not self.is_exact:
            url = self.model()
            return score_cached(self.space, url, self.study.store, test), dict(
                models.load_model(url).training
            )
        bench, trials = self._choose(pool, test)
        tuned = bench.tune()
        with self.space.engine.timed("svm"):
            machine = train_svms(tuned.kernel, bench.problem, tuned.trial.cost)
        with self.space.engine.timed("predict"):
            scores = machine.scores(bench.test_kernel(tuned.trial))
        return scores, record(self.learner, bench, trials, tuned, len(machine.support))

    def _announcement(self) -> str:
        how = {
            "memory": "",
            "distributed": "; the kernel tensor stays on the workers",
            "sampled": "; weights are learned on a sample, and the SVMs on all rows",
            "fixed-size": "; weights are learned on a sample, and the model has a fixed size",
        }
        return f"Training on {len(self.rows):,} rows{how[self.learner]}"

    def _choose(self, pool: np.ndarray, test: np.ndarray) -> tuple[Bench, dict[str, float]]:
        """The bench of the recipe that cross-validates best, and how each did."""
        distributed, trainings = self.learner == "distributed", self.trainings
        benches = [Bench(one, self.tuning_rows, distributed, pool, test) for one in trainings]
        if len(benches) == 1:
            return benches[0], {}
        trials = benches
        if len(self.tuning_rows) > CHOICE_ROWS:
            sample = self.study.sample(self.tuning_rows, CHOICE_ROWS)
            trials = [Bench(one, sample, False, sample, test[:0]) for one in trainings]
        accuracies = [bench.first_trial().accuracy for bench in trials]
        names = [recipe.name for recipe in self.recipes]
        best = choose_recipe(self.recipes, accuracies, len(trials[0].rows))
        return benches[best], dict(zip(names, accuracies, strict=True))

    def _train(self, family: Family, classes: np.ndarray) -> Model:
        bench, trials = self._choose(self.tuning_rows, self.rows[:0])
        tuned, training = bench.tune(), bench.training
        learned = LearnedKernel.of(training, bench.kernels(tuned.trial))
        parts, machine, tuned, support = self._classifier(learned, bench, tuned, family)
        store = self.study.store
        return Model(
            store.schema,
            classes,
            parts,
            machine,
            tuned.temperature,
            channel_ranges(sample_of(store, self.rows).read()),
            training.confounds,
            store.origin,
            record(self.learner, bench, trials, tuned, support),
        )

    def _classifier(
        self, learned: LearnedKernel, bench: Bench, tuned: Tuned, family: Family
    ) -> tuple[list[Part], Machine | LinearMachine, Tuned, int]:
        """The parts and machine, `tuned` with their C, and the count of support vectors."""
        trial = tuned.trial
        if self.learner == "fixed-size":
            fixed = train_fixed_size(learned, bench, tuned.kernel, family)
            trial = trial._replace(cost=fixed.cost, accuracy=fixed.accuracy)
            tuned = tuned._replace(trial=trial, temperature=fixed.temperature)
            return fixed.parts, fixed.machine, tuned, len(fixed.machine.coefficients)
        if self.learner == "sampled":
            machine, cost, accuracy = train_pairs(learned)
            tuned = tuned._replace(trial=trial._replace(cost=cost, accuracy=accuracy))
        else:
            with self.space.engine.timed("svm"):
                machine = train_svms(tuned.kernel, bench.problem, trial.cost)
        return *keep_support(learned, machine, family), tuned, len(machine.support)
