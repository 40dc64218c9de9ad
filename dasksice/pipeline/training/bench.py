"""The kernel tensors of some training rows, and the tuning that the driver does on them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from dasksice.learning.kernels import BaseKernel, WeightedKernel, least_linear_scale
from dasksice.learning.problem import Problem
from dasksice.learning.radius_margin import fused_kernel
from dasksice.learning.tensor import KernelTensor
from dasksice.learning.tuning import Trial, Tuned, Tuner
from dasksice.learning.weightings import Weighting, Weights
from dasksice.pipeline.distances import Distances, Tile
from dasksice.pipeline.tensors import StoredTensor
from dasksice.pipeline.training.examples import TrainingSet
from dasksice.pipeline.vectors import Stack, cut
from dasksice.store.cache import Journal

EVENT_TOPIC = "dasksice-weights"


@dataclass(frozen=True, eq=False)
class Bench:
    """Tunes on `rows`, with the tensors on the driver or, if `distributed`, left in Zarr.

    Distances are computed over the `pool`, which includes `rows` and which other folds share, and
    from the pool to the `test` rows. A descriptor that learned from `rows` shares nothing.
    """

    training: TrainingSet
    rows: np.ndarray
    distributed: bool
    pool: np.ndarray
    test: np.ndarray

    @cached_property
    def examples(self) -> np.ndarray:
        return self.training.examples(self.rows)

    @cached_property
    def problem(self) -> Problem:
        return self.training.problem(self.rows)

    @contextmanager
    def _tuner(self) -> Iterator[Tuner]:
        space, study, recipe = self.training.space, self.training.study, self.training.recipe
        settings = study.settings
        levels = [shape.levels for shape in self.training.sizing.shapes]
        inputs = (
            study.key(self.training.rows, [recipe]),
            study.store.checksums[self.rows],
            settings,
        )
        journal = Journal(space.cache.family("weights", settings.weights, *inputs))
        with space.engine.timed("weights"), journal:
            yield Tuner(
                self._tensors_at,
                self.problem,
                Weighting(settings.weights, levels, settings.level),
                settings.width[:1] if recipe.is_linear else settings.width,
                settings.C,
                journal,
            )

    def first_trial(self) -> Trial:
        """How well the recipe does at the first width, before any weights are learned."""
        with self._tuner() as tuner:
            return tuner.best_start(tuner.widths[:1])

    def tune(self) -> Tuned:
        engine, iterations = self.training.space.engine, count()

        def observe(bound: float, weights: Weights) -> None:
            by_level = [block.sum(axis=0).tolist() for block in weights]
            event = {"iteration": next(iterations), "bound": bound, "weights": by_level}
            engine.publish(EVENT_TOPIC, event)

        with self._tuner() as tuner:
            # After a sample come far more rows, on which every level is dear.
            return tuner.tune(observe, thin=len(self.rows) < len(self.training.rows))

    def kernels(self, trial: Trial) -> list[WeightedKernel]:
        return list(map(WeightedKernel, self._bases(trial.width), trial.weights))

    def test_kernel(self, trial: Trial) -> np.ndarray:
        """The (test, examples) kernel, from the same distances."""
        kernel = np.zeros((len(self.test), len(self.examples)), np.float32)
        for distances, weighted in zip(self._distances, self.kernels(trial), strict=True):
            if len(weighted.levels):
                stacked = np.concatenate(distances.stack.runs)
                ordered = stacked[np.isin(stacked, self.test, kind="table")]
                tiles = distances.tiles(ordered, self.examples)
                tensor = self._tensor(distances, tiles, weighted.base, reused=False)
                kernel[self.test.searchsorted(ordered)] += fused_kernel(
                    [tensor], [weighted.weights]
                )
        return kernel

    @cached_property
    def _distances(self) -> list[Distances]:
        training, distances = self.training, []
        for source, shape in zip(training.sources, training.sizing.shapes, strict=True):
            learned = source.extraction.fitted or source.removal is not None
            pool = self.rows if learned else self.pool
            size = training.block_rows([shape], len(pool))
            # Cut apart, so that the blocks of the rows themselves never depend on the others.
            segments = (
                *np.split(training.examples(pool), [len(pool)]),
                np.setdiff1d(self.test, pool),
            )
            runs = [run for segment in segments for run in cut(segment, size)]
            distances.append(
                Distances(Stack.of(source, runs, source.levels), training.sizing.terms(shape))
            )
        return distances

    @cached_property
    def _tiles(self) -> list[list[Tile]]:
        return [distances.tiles(self.examples) for distances in self._distances]

    @cached_property
    def _scales(self) -> list[float]:
        """The typical squared distance of each descriptor."""
        scales = list(map(Distances.mean, self._distances, self._tiles))
        for number, source in enumerate(self.training.sources):
            if source.extraction.descriptor.kernel == "linear":
                (first,) = source.vectors([self.rows[:1]], source.levels)
                scales[number] = max(scales[number], least_linear_scale(np.asarray(first)[:, 0]))
        return scales

    def _bases(self, width: float) -> list[BaseKernel]:
        pairs = zip(self.training.recipe.descriptors, self._scales, strict=True)
        return [BaseKernel.scaled(descriptor.kernel, scale, width) for descriptor, scale in pairs]

    def _tensors_at(self, width: float, reused: bool) -> list[KernelTensor]:
        each = zip(self._distances, self._tiles, self._bases(width), strict=True)
        return [self._tensor(distances, tiles, base, reused) for distances, tiles, base in each]

    def _tensor(
        self, distances: Distances, tiles: list[Tile], base: BaseKernel, reused: bool
    ) -> KernelTensor:
        stored = StoredTensor(self.training.space, tiles, distances.terms, base)
        return stored if self.distributed else stored.on_driver(reused)
