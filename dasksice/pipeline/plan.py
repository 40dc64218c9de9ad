"""What a job will take, from its shapes and a moment's timing of this machine."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from dasksice.descriptors.base import Descriptor
from dasksice.learning.prototypes import count_prototypes
from dasksice.pipeline import extract
from dasksice.pipeline.cluster.resources import PROCESS_BYTES
from dasksice.pipeline.protocols import Fold
from dasksice.pipeline.run import final_rows, open_study
from dasksice.pipeline.sizing import CHOICE_ROWS, Shape, Sizing, block_rows
from dasksice.pipeline.training import Trainer
from dasksice.pipeline.workspace import MEMO_BYTES, Workspace
from dasksice.settings.job import Job
from dasksice.store.parts import sizes

# What only running can tell, at typical values.
LEVELS_WITH_WEIGHT = 3
SUPPORT_SHARE = 0.7
BOUND_EVALUATIONS = 15
_BYTES_A_SECOND = 1e9
_SECONDS_A_DUEL_ROW = 4e-6
_TIMED_ROWS = 5
_RECORD_BYTES = 64
# The driver also holds the scheduler, the dashboard and scikit-learn.
_DRIVER_BYTES = PROCESS_BYTES + 200 * 2**20


class Demand(NamedTuple):
    """One piece of a stage. Memory is on top of what an idle process holds."""

    stage: str
    tasks: float = 0
    driver_bytes: float = 0
    task_bytes: float = 0
    disk_bytes: float = 0
    task_seconds: float = 0
    driver_seconds: float = 0


def plan_job(space: Workspace, job: Job) -> dict[str, Any]:
    """For a run with an empty cache. Raises the `InputError` that `run` would if it cannot fit."""
    study, folds = open_study(space, job)
    final = Trainer(space, study, final_rows(job, study, folds))
    demands = list(_Planner(final, folds if job.split else []).demands())
    capacity, stages = space.capacity, []
    for stage in dict.fromkeys(demand.stage for demand in demands):
        _, tasks, driver, task, disk, work, wait = zip(
            *(d for d in demands if d.stage == stage), strict=True
        )
        seconds = sum(work) / max(1, min(capacity.threads, sum(tasks))) + sum(wait)
        stages.append(
            {
                "stage": stage,
                "tasks": math.ceil(sum(tasks)),
                "driver_bytes": int(_DRIVER_BYTES + max(driver)),
                "worker_bytes": int(
                    PROCESS_BYTES + max(task) * capacity.threads / capacity.workers
                ),
                "disk_bytes": int(sum(disk)),
                "seconds": round(float(seconds), 2),
            }
        )
    return {
        "sequences": len(study.store),
        "folds": len(folds),
        "learner": final.learner,
        "threads": capacity.threads,
        **{key: max(stage[key] for stage in stages) for key in ("driver_bytes", "worker_bytes")},
        **{key: sum(stage[key] for stage in stages) for key in ("tasks", "disk_bytes", "seconds")},
        "stages": stages,
    }


@dataclass(frozen=True)
class _Planner:
    """Folds are taken to be like the `final` model, and its costliest recipe to be chosen."""

    final: Trainer
    folds: list[Fold]

    def demands(self) -> Iterator[Demand]:
        final = self.final
        study, copies = final.study, final.study.copies
        sizings = {training.recipe: training.sizing for training in final.trainings}
        chosen = max(sizings, key=lambda recipe: sizings[recipe].stored_tensor_bytes(1))
        sizing, fits = sizings[chosen], 1 + len(self.folds) * (len(self.folds) > 1)
        tested = len(self.folds[0].test) if len(self.folds) == 1 else 0
        tuned = copies * len(final.tuning_rows)

        for descriptor in dict.fromkeys(one for recipe in sizings for one in recipe.descriptors):
            shape = Shape(*descriptor.shape(study.store.schema))
            kept = descriptor in chosen.descriptors
            refits = fits if descriptor.learns(study.store.schema) else 1
            compared = tuned if kept else min(tuned, copies * CHOICE_ROWS)
            extracted = sizing.examples + tested if kept else compared
            yield from refits * [self._extraction(descriptor, shape, extracted)]
            terms = shape.levels ** (1 + sizing.terms(shape).cross_level)
            repeats = refits if final.is_exact else fits
            yield from repeats * [*self._kernel([shape], [terms], compared, terms)]
        yield from fits * [self._weights(sizing, tuned)]
        linear = chosen.is_linear
        yield from (1 if final.is_exact else fits) * [*self._classifier(sizing, linear, tested)]

    def _extraction(self, descriptor: Descriptor, shape: Shape, examples: int) -> Demand:
        store = self.final.study.store
        sample = extract.sample_of(store, self.final.rows)
        sequences = sample.read()
        fitted = descriptor.fit(sequences[: 8 * _TIMED_ROWS], store.schema)
        each = np.mean(
            [
                _seconds(partial(descriptor.transform, one, store.schema, fitted))
                for one in sequences[:_TIMED_ROWS]
            ]
        )
        row_bytes = 4 * math.prod(shape)
        load = max(
            row_bytes + 4 * sizes(sample.entries).mean(), extract.BLOCK_BYTES / extract.BLOCK_ROWS
        )
        return Demand(
            "extract",
            tasks=max(
                examples * min(load / extract.BLOCK_BYTES, 1), self.final.space.capacity.threads
            ),
            task_bytes=2 * extract.BLOCK_BYTES + 16 * row_bytes,
            disk_bytes=examples * (row_bytes + 16 * shape.levels + _RECORD_BYTES),
            task_seconds=examples * (each + row_bytes / _BYTES_A_SECOND),
        )

    def _kernel(
        self, shapes: list[Shape], pairs: list[int], examples: int, kept: int
    ) -> Iterator[Demand]:
        """Of so many level `pairs` for each shape, keeping `kept` numbers for two examples."""
        size = min(examples, block_rows(shapes, examples, self.final.space.capacity.task_room))
        blocks, row_bytes = math.ceil(examples / size), 4 * sum(map(math.prod, shapes))
        gathered, cells = examples * row_bytes, examples * (examples + size) / 2
        yield Demand(
            "gather", blocks, 0, size * row_bytes, gathered, 2 * gathered / _BYTES_A_SECOND
        )
        yield Demand(
            "kernel",
            tasks=blocks * (blocks + 1) / 2,
            task_bytes=3 * size * row_bytes + 8 * size**2 * max(pairs),
            disk_bytes=4 * cells * kept,
            task_seconds=cells * self._seconds_a_cell(shapes, pairs),
        )

    def _weights(self, sizing: Sizing, examples: int) -> Demand:
        settings, on_driver = sizing.settings, self.final.learner != "distributed"
        stored = sizing.stored_tensor_bytes(examples)
        trials = len(settings.width) * (
            sizing.shapes[0].levels if settings.weights == "single" else 1
        )
        learned = settings.weights not in ("single", "emk")
        solves = (trials + len(self.final.recipes)) * settings.folds * len(settings.C)
        passes = len(settings.width) + learned * BOUND_EVALUATIONS * (0.2 if on_driver else 2)
        loaded = on_driver and (settings.weights != "emk" or stored < MEMO_BYTES)
        return Demand(
            "weights",
            driver_bytes=sizing.driver_bytes(examples, loaded),
            driver_seconds=passes * stored / _BYTES_A_SECOND
            + _duel_seconds(sizing, examples, solves + 2 * learned * BOUND_EVALUATIONS),
        )

    def _classifier(self, sizing: Sizing, linear: bool, tested: int) -> Iterator[Demand]:
        settings, examples = sizing.settings, sizing.examples
        most = {"emk": math.inf, "single": 1}.get(settings.weights, LEVELS_WITH_WEIGHT)
        shapes = [Shape(int(min(shape.levels, most)), shape.length) for shape in sizing.shapes]
        pairs = [shape.levels ** (1 + sizing.terms(shape).cross_level) for shape in shapes]
        cell, row_bytes = self._seconds_a_cell(shapes, pairs), 4 * sum(map(math.prod, shapes))
        size = block_rows(shapes, examples, self.final.space.capacity.task_room)
        support, classes = SUPPORT_SHARE * examples, len(sizing.class_sizes)
        if self.final.learner == "fixed-size":
            support = min(sizing.landmarks(shapes), sizing.sample)
            work = examples * support * (cell + 8 * support / self._flops)
            held = 2 * support * row_bytes + 32 * support * (support + size)
            yield Demand("svm", examples / size / 8, 8 * settings.folds * support**2, held, 0, work)
        elif self.final.learner == "sampled":
            yield from self._kernel(shapes, pairs, examples, 1)
            bands = min(classes, math.ceil(examples / size))
            work = _duel_seconds(sizing, examples, 4 + settings.folds * len(settings.C))
            yield Demand(
                "svm", bands * (bands + 1), 24 * examples * classes, sizing.pair_bytes, 0, work
            )
        if (
            linear
            and self.final.learner != "fixed-size"
            and sizing.prefers_prototypes(int(support))
        ):
            support = count_prototypes(classes)
        yield Demand(
            "predict",
            tasks=tested / size,
            task_bytes=min(size, tested) * (4 * row_bytes + 16 * support),
            disk_bytes=2 * support * row_bytes,
            task_seconds=tested * support * cell,
        )

    def _seconds_a_cell(self, shapes: list[Shape], pairs: list[int]) -> float:
        each = (2 * shape.length / self._flops + 4 / _BYTES_A_SECOND for shape in shapes)
        return float(np.dot(list(each), pairs))

    @cached_property
    def _flops(self) -> float:
        left, right = np.ones((2, 768, 768), np.float32)
        return 2 * 768**3 / _seconds(lambda: left @ right)


def _duel_seconds(sizing: Sizing, examples: int, solves: int) -> float:
    """A duel costs more for each row as it grows, since more of them are support vectors."""
    classes = len(sizing.class_sizes)
    return (
        solves * examples * (classes - 1) * _SECONDS_A_DUEL_ROW * (0.3 + examples / classes / 500)
    )


def _seconds(work: Callable[[], object]) -> float:
    work()  # The first call may compile.
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
