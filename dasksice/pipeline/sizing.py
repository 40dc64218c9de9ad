"""What fits where: the size of blocks, the learner to use, and what must be refused."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from dask.utils import format_bytes

from dasksice.errors import InputError
from dasksice.learning.prototypes import count_prototypes
from dasksice.learning.tensor import Terms
from dasksice.learning.weightings import Weighting
from dasksice.pipeline.cluster import Capacity
from dasksice.settings.model import Learner, ModelSettings

# The rows times levels of a block. Past this, the matrix product gains nothing more.
BLOCK_POINTS = 2560
_SMALLEST_BLOCK_POINTS = 640
_LARGEST_BLOCK_BYTES = 2**27
# Bytes for each entry of an N x N problem: the kernel, its gradient, and the SVM's float64 copies.
SQUARE_BYTES = 20
SAMPLE_ROWS = 3000
# Candidate recipes are compared on at most this many rows.
CHOICE_ROWS = 1000
# A duel's cost can grow with the cube of its rows, so few classes get a smaller sample.
_SAMPLE_ROWS_A_CLASS = 750
# Two classes of more rows than this can take an exact SVM hours.
_LARGE_CLASS = 3000
DEFAULT_LANDMARKS = 1000
MOST_LANDMARKS = 4000
# The cost of whitening grows with the cube of the rows that it is learned from.
WHITENING_ROWS = 3200
_METADATA_BYTES = 2**15


class Shape(NamedTuple):
    """A descriptor's."""

    levels: int
    length: int


@dataclass(frozen=True)
class Sizing:
    """The demands of training these descriptors on examples with these `class_sizes`."""

    shapes: Sequence[Shape]
    class_sizes: np.ndarray
    settings: ModelSettings
    capacity: Capacity
    whiten: bool = False

    @property
    def examples(self) -> int:
        return int(self.class_sizes.sum())

    def terms(self, shape: Shape) -> Terms:
        return Terms(shape.levels, Weighting(self.settings.weights, ()).cross_level)

    def stored_tensor_bytes(self, examples: int) -> int:
        pairs = (s.levels * (s.levels if self.terms(s).cross_level else 1) for s in self.shapes)
        return 2 * examples**2 * sum(pairs)

    def driver_bytes(self, examples: int, with_tensor: bool) -> int:
        tensor = 2 * sum(len(self.terms(shape)) for shape in self.shapes) if with_tensor else 0
        return examples**2 * (tensor + SQUARE_BYTES) + 80 * examples * len(self.class_sizes)

    @property
    def pair_bytes(self) -> int:
        """What the task of the two largest classes needs."""
        return (SQUARE_BYTES + 8) * int(np.sort(self.class_sizes)[-2:].sum()) ** 2

    @property
    def sample(self) -> int:
        """How many examples the weights are learned on, if not on all."""
        usual = min(SAMPLE_ROWS, _SAMPLE_ROWS_A_CLASS * len(self.class_sizes))
        count = min(self.settings.sample or usual, self.examples)
        while count > 1 and self.driver_bytes(count, with_tensor=True) > self.capacity.driver_room:
            count = count * 9 // 10
        return count

    def landmarks(self, shapes: Sequence[Shape], other_bytes: int = 0) -> int:
        """How many a fixed-size model keeps, given the `shapes` that have weight."""
        classes, size = len(self.class_sizes), self.settings.size
        each, fixed = 4 * sum(map(math.prod, shapes)) + 8 * classes, _METADATA_BYTES + other_bytes
        wanted = (size - fixed) // each if size else max(DEFAULT_LANDMARKS, classes)
        count = min(wanted, MOST_LANDMARKS, self.capacity.task_room // (4 * each))
        if count < classes:
            raise InputError(
                f"a fixed-size model needs {format_bytes(fixed + classes * each)} for one "
                f"landmark a class; raise model.size or cluster.memory, or shorten the descriptors"
            )
        return count

    def prefers_prototypes(self, support: int) -> bool:
        """Whether they are fewer than a linear model's support vectors, and the driver has room."""
        count = count_prototypes(len(self.class_sizes))
        fits = SQUARE_BYTES * count * support <= self.capacity.driver_room
        return fits and count < min(support, MOST_LANDMARKS)

    def learner(self) -> Learner:
        """The one asked for, or else the first that fits. An `InputError` says what to change."""
        self._require_room_for_one_sequence()
        asked = "fixed-size" if self.settings.size else self.settings.learner
        faults = {learner: self._fault(learner) for learner in LEARNERS}
        if asked != "auto":
            if faults[asked]:
                raise InputError(f'model.learner = "{asked}" cannot fit: {faults[asked]}')
            return asked
        if np.count_nonzero(self.class_sizes > _LARGE_CLASS) > 1 and not faults["fixed-size"]:
            return "fixed-size"
        # Every iteration reads the stored tensor twice, which is bearable only from the page cache.
        if (
            self.stored_tensor_bytes(self.examples)
            > self.capacity.threads * self.capacity.task_room
        ):
            del faults["distributed"]
        if self.whiten:  # The sampled learner trains each duel apart, so it cannot.
            del faults["sampled"]
        for learner, fault in faults.items():
            if not fault:
                return learner
        raise InputError(f"the job cannot fit: {faults['fixed-size']}")

    def _fault(self, learner: Learner) -> str | None:
        if learner in ("memory", "distributed"):
            needed = self.driver_bytes(self.examples, with_tensor=learner == "memory")
            return _shortage(
                "the driver", needed, self.capacity.driver_room, "cluster.driver_memory"
            )
        least = min(2 * len(self.class_sizes), self.examples)
        needed = self.driver_bytes(least, with_tensor=True)
        fault = _shortage("the driver", needed, self.capacity.driver_room, "cluster.driver_memory")
        if learner == "sampled" and not fault:
            return _shortage(
                "a pair of classes", self.pair_bytes, self.capacity.task_room, "cluster.memory"
            )
        return fault

    def _require_room_for_one_sequence(self) -> None:
        # Float64 matrices, their factors and the result are all alive at once.
        needed = 16 * 4 * max(map(math.prod, self.shapes))
        if fault := _shortage("one sequence", needed, self.capacity.task_room, "cluster.memory"):
            raise InputError(f"the job cannot fit: {fault}")


LEARNERS: tuple[Learner, ...] = ("memory", "distributed", "sampled", "fixed-size")


def block_rows(shapes: Sequence[Shape], rows: int, task_room: int) -> int:
    """The rows in a block. Few `rows` get smaller blocks, so that there are tasks to share."""
    levels, points = max(shape.levels for shape in shapes), BLOCK_POINTS
    while points > _SMALLEST_BLOCK_POINTS and rows * levels < 4 * points:
        points //= 2
    count, limit = max(1, points // levels), min(_LARGEST_BLOCK_BYTES, task_room // 8)
    while count > 1 and any(block_bytes(shape, count) > limit for shape in shapes):
        count //= 2
    return count


def block_bytes(shape: Shape, rows: int) -> int:
    """The larger of a block of vectors and a block of distances."""
    return 4 * rows * shape.levels * max(shape.length, rows * shape.levels)


def _shortage(what: str, needed: int, room: int, key: str) -> str | None:
    if needed <= room:
        return None
    return (
        f"{what} needs {format_bytes(needed)} and has room for {format_bytes(max(room, 0))}; "
        f"raise {key}, or use fewer rows, levels or channels"
    )
