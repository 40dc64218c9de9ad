"""Training on one set of rows, and scoring others with the result."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dasksice.descriptors.recipes import Recipe
from dasksice.learning.machine import LinearMachine, Machine
from dasksice.learning.model import Model, Part
from dasksice.learning.ranges import channel_ranges
from dasksice.learning.svm import train_svms
from dasksice.learning.tuning import Tuned
from dasksice.pipeline.extract import sample_of
from dasksice.pipeline.predict import score_cached
from dasksice.pipeline.sizing import LEARNERS
from dasksice.pipeline.study import Study
from dasksice.pipeline.training.bench import Bench
from dasksice.pipeline.training.examples import TrainingSet
from dasksice.pipeline.training.fixed_size import train_fixed_size
from dasksice.pipeline.training.pairs import train_pairs
from dasksice.pipeline.training.record import Record, record
from dasksice.pipeline.training.weighted import LearnedKernel
from dasksice.pipeline.vectors import Stack, cut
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

    @property
    def is_exact(self) -> bool:
        return self.learner in ("memory", "distributed")

    @cached_property
    def key(self) -> str:
        tuned_on = None if self.is_exact else len(self._sample)
        study = self.study
        return fingerprint(
            study.key(self.rows, self.recipes), study.settings, self.learner, tuned_on
        )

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
        distributed = self.learner == "distributed"
        bench, trials = self._choose(
            [Bench(t, self.rows, distributed, pool, test) for t in self.trainings]
        )
        tuned = bench.tune()
        with self.space.engine.timed("svm"):
            machine = train_svms(tuned.kernel, bench.problem, tuned.trial.cost)
        with self.space.engine.timed("predict"):
            scores = machine.scores(bench.test_kernel(tuned.trial))
        return scores, record(self.learner, bench, trials, tuned, len(machine.support))

    @cached_property
    def _sample(self) -> np.ndarray:
        return min((training.sample() for training in self.trainings), key=len)

    def _announcement(self) -> str:
        how = {
            "memory": "",
            "distributed": "; the kernel tensor stays on the workers",
            "sampled": "; weights are learned on a sample, and the SVMs on all rows",
            "fixed-size": "; weights are learned on a sample, and the model has a fixed size",
        }
        return f"Training on {len(self.rows):,} rows{how[self.learner]}"

    def _choose(self, benches: list[Bench]) -> tuple[Bench, dict[str, float]]:
        """The recipe that cross-validates best, and how each did."""
        if len(benches) == 1:
            return benches[0], {}
        accuracies = [bench.first_trial().accuracy for bench in benches]
        trials = dict(zip((recipe.name for recipe in self.recipes), accuracies, strict=True))
        return benches[int(np.argmax(accuracies))], trials

    def _train(self, family: Family, classes: np.ndarray) -> Model:
        rows = self.rows if self.is_exact else self._sample
        distributed = self.learner == "distributed"
        bench, trials = self._choose([Bench.alone(t, rows, distributed) for t in self.trainings])
        tuned, training = bench.tune(), bench.training
        learned = LearnedKernel.of(training, bench.kernels(tuned.trial))
        parts, machine, tuned = self._classifier(learned, bench, tuned, family)
        support = len(machine.duals if isinstance(machine, Machine) else machine.coefficients)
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
    ) -> tuple[list[Part], Machine | LinearMachine, Tuned]:
        """The model's parts and machine, and `tuned` with the C that these were trained with."""
        training, trial = learned.training, tuned.trial
        if self.learner == "fixed-size":
            fixed = train_fixed_size(learned, bench, tuned.kernel, family)
            trial = trial._replace(cost=fixed.cost, accuracy=fixed.accuracy)
            return (
                fixed.parts,
                fixed.machine,
                tuned._replace(trial=trial, temperature=fixed.temperature),
            )
        examples = training.examples(self.rows)
        if self.learner == "sampled":
            machine, cost, accuracy = train_pairs(learned, examples, training.problem(self.rows))
            trial = trial._replace(cost=cost, accuracy=accuracy)
        else:
            with self.space.engine.timed("svm"):
                machine = train_svms(tuned.kernel, bench.problem, trial.cost)
        support = machine.support
        runs = cut(examples[support], learned.block_rows(4 * len(support)))
        parts = [
            term.part(
                replace(Stack.of(term.source, runs, term.kernel.levels), family=family).build()
            )
            for term in learned.terms
        ]
        return parts, machine.subset(support), tuned._replace(trial=trial)
