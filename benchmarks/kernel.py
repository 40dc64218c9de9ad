"""The kernel stage against a bare float32 matrix product, and weight learning against that stage.

Ridges stand in for penalties: the shapes are the same, and they are quicker to extract.
Each side is the better of two runs. A virtual machine can take longer to hand out fresh pages for
a block's file than to compute the block, so the share is also given less the system's own time.
"""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import psutil
from harness import print_table, seconds
from workbench import Tables, Workbench, workbench

import dasksice
from dasksice.pipeline.progress import Progress

CASES = {
    "MSR-Action3D's shape": (284, 20, "kinect-v1", ["values", "velocity"]),
    "MSRC-12's shape": (3115, 12, "kinect-v1", ["values"]),
    "100 classes": (3000, 100, "hdm05", ["values"]),
}


def bare_rate(length: int) -> float:
    left, right = np.ones((2, 4096, length), np.float32)
    product = np.empty((4096, 4096), np.float32)
    return 2 * 4096**2 * length / seconds(lambda: np.matmul(left, right.T, out=product), 2)


class SystemTime(Progress):
    """The mean seconds that a core spends in the operating system during the kernel stage."""

    seconds = 0.0

    @contextmanager
    def stage(self, name: str, total: int) -> Iterator[Callable[[], None]]:
        before = psutil.cpu_times().system
        yield lambda: None
        if name == "kernel-tensor":
            self.seconds += (psutil.cpu_times().system - before) / psutil.cpu_count()


def measured(bench: Workbench, job: Tables) -> Tables:
    for stage in ("kernel", "weights", "model"):
        shutil.rmtree(bench.folder / "cache" / stage, ignore_errors=True)
    job = bench.job(job | {"split": None}, "model.width=5", "model.C=100", cache="cache")
    metrics = dasksice.run(
        job, bench.folder / "run", bench.client, progress=(system := SystemTime())
    )
    return metrics | {"system": system.seconds}


def rows(bench: Workbench) -> Iterator[list[str]]:
    for name in sys.argv[1:] or CASES:
        sequences, classes, skeleton, features = CASES[name]
        job = bench.simulated(sequences, classes, skeleton)
        job["descriptor"] = [{"kind": "covariance", "levels": 10, "features": features}]
        runs = [measured(bench, job) for _ in range(2)]
        shutil.rmtree(bench.folder / "cache")
        metrics = min(runs, key=lambda run: run["seconds"]["kernel"])
        size = len(features) * (93 if skeleton == "hdm05" else 60)
        length, trained = size * (size + 1) // 2, metrics["training"]["rows"]
        taken, bare = metrics["seconds"], bare_rate(length)
        # Half of all pairs, at two operations an entry.
        rate = (10 * trained) ** 2 * length / taken["kernel"]
        yield [
            f"{name}: {trained:,} x 10 x {length:,}",
            f"{rate / 1e9:.0f}",
            f"{bare / 1e9:.0f}",
            f"{rate / bare:.0%}",
            f"{rate / bare / (1 - metrics['system'] / taken['kernel']):.0%}",
            f"{taken['weights']:.1f} s / {taken['kernel']:.1f} s",
        ]


if __name__ == "__main__":
    with workbench() as bench:
        header = ["Tensor", "GFLOP/s", "Bare product", "Share", "Less the system"]
        header.append("Learning beta / kernel")
        print_table(header, rows(bench))
