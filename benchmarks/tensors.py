"""SCK, DCK and TOSST against their NumPy and TensorLy formulas, and against the clip's length."""

import sys
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from harness import print_table, seconds
from threadpoolctl import threadpool_limits

from dasksice.descriptors import Descriptor
from dasksice.descriptors.dck import Dck
from dasksice.descriptors.sck import Sck
from dasksice.descriptors.tosst import Tosst
from dasksice.features.schema import Schema
from dasksice.features.simulation import Simulation
from dasksice.features.skeletons import LAYOUTS

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
import tensor_reference

SKELETON = LAYOUTS["kinect-v1"]
JOINTS = Schema(channels=SKELETON.channels, skeleton=SKELETON)
PUBLISHED = {"velocity": 0, "pivots": 5, "time_pivots": 7, "prepare": {"joints": "all"}}
CASES = {
    "sck": (Sck(), JOINTS),
    "sck, published size": (Sck.parse(PUBLISHED), JOINTS),
    "dck": (Dck(), JOINTS),
    "tosst, 60 channels": (Tosst(), Schema(channels=SKELETON.channels)),
    "tosst, 3 channels": (Tosst(), Schema(channels=SKELETON.channels[:3])),
}

Work = Callable[[], object]


def contestants(descriptor: Descriptor, schema: Schema, frames: int) -> tuple[Work, Work]:
    """The package and the reference, each ready to describe one simulated clip."""
    clip = Simulation(1, 1, 1, SKELETON, seed=0, frames=(frames, frames))[0]
    clip = clip.reshape(frames, -1)[:, -len(schema.channels) :]
    fitted = descriptor.fit([clip], schema)
    ours = partial(descriptor.transform, clip, schema, fitted)
    ours()
    learned = [fitted] if fitted else []
    reference = getattr(tensor_reference, descriptor.kind)
    return ours, partial(reference, descriptor, clip, schema, *learned)


def speeds() -> Iterator[list[object]]:
    for name, case in CASES.items():
        for frames in 40, 300, 5000:
            work = contestants(*case, frames)
            # Taking turns shares any drift in the machine's speed.
            ours, theirs = np.min([[seconds(each, 3) for each in work] for _ in range(3)], axis=0)
            times = f"{ours * 1e3:.2f}", f"{theirs * 1e3:.1f}"
            yield [name, frames, *times, f"{theirs / ours:.1f}x"]


def growth() -> Iterator[list[object]]:
    for name, case in CASES.items():
        for frames in 625, 1250, 2500, 5000:
            work = contestants(*case, frames)[0]
            tracemalloc.start()
            work()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            yield [name, frames, f"{seconds(work, 5) * 1e3:.1f}", f"{peak / 1e6:.1f}"]


if __name__ == "__main__":
    with threadpool_limits(1):
        print_table(["Descriptor", "Frames", "ms", "Reference ms", "Speed-up"], speeds())
        print()
        print_table(["Descriptor", "Frames", "ms", "Peak MB"], growth())
