"""Whole jobs, start-up included, against the best stack that a user could assemble.

Both sides do the same work on two cores: ten SICE levels, `emk`, a fixed width and C. The stack is
glassoFast, NumPy's `eigh` and matrix products, and scikit-learn's `SVC`. It is handed the
covariances ready-made, and its own start-up is not counted.
"""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import print_table, seconds
from sklearn.svm import SVC
from solver import exact_vectors, glasso_fast, loosest_threshold
from threadpoolctl import threadpool_limits
from workbench import Workbench, shipped, shipped_text, workbench

from dasksice import sice_path
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.ingest import open_data
from dasksice.settings.job import Job

WIDTH, COST = 5, 100
BLOCK = 256


def hierarchies(covariances: np.ndarray, penalties: np.ndarray, threshold: float) -> np.ndarray:
    def logarithms(batch: np.ndarray) -> np.ndarray:
        precisions = glasso_fast(batch, penalties, threshold)[0]
        return np.array([exact_vectors(one) for one in precisions], np.float32)

    batches = np.array_split(covariances, 2 * (1 + len(covariances) // 1000))
    with threadpool_limits(1), ThreadPoolExecutor(2) as threads:
        return np.concatenate(list(threads.map(logarithms, batches)))


def uniform_kernel(left: np.ndarray, right: np.ndarray, gamma: float) -> np.ndarray:
    levels, length = left.shape[1:]
    columns = right.reshape(-1, length)
    norms, kernel = np.square(columns).sum(axis=1), np.zeros((len(left), len(right)))
    for start in range(0, len(left), BLOCK):
        first = start if left is right else 0
        rows = left[start : start + BLOCK].reshape(-1, length)
        block = rows @ columns[first * levels :].T
        block *= 2 * gamma
        block -= gamma * np.square(rows).sum(axis=1)[:, None]
        block -= gamma * norms[first * levels :]
        summed = np.exp(block, out=block).reshape(-1, levels, block.shape[1]).sum(axis=1)
        kernel[start : start + BLOCK, first:] = summed.reshape(len(summed), -1, levels).sum(axis=2)
    return (np.triu(kernel) + np.triu(kernel, 1).T if left is right else kernel) / levels**2


def stack(bench: Workbench, name: str) -> tuple[float, float]:
    """Its seconds and its accuracy."""
    job = Job.parse(shipped(name))
    store, (sice,) = open_data(job.data, str(bench.folder / "read"), Engine()), job.descriptor
    covariances = np.array([sice.moments(one, store.schema, {}) for one in store.rows().read()])
    labels, penalties = store.table["label"].to_numpy(), np.array(sice.grid)
    is_test = store.table["subject"].astype(int).to_numpy() % 2 == 0
    sample = covariances[:: len(covariances) // 8]
    optima = np.array([sice_path(one, penalties, tolerance=1e-6).precisions for one in sample])
    threshold = loosest_threshold(sample, penalties, exact_vectors(optima))

    start = time.perf_counter()
    vectors = hierarchies(covariances, penalties, threshold)
    vectors -= vectors[0].mean(axis=0)
    train, test = vectors[~is_test], vectors[is_test]
    gamma = float(1 / (WIDTH * 2 * train.var(axis=0, ddof=1).sum(axis=1).mean()))
    ridged = uniform_kernel(train, train, gamma) + np.eye(len(train)) / COST
    svc = SVC(kernel="precomputed", C=1e12).fit(ridged, labels[~is_test])
    kernel = np.zeros((len(test), len(train)))
    kernel[:, svc.support_] = uniform_kernel(test, train[svc.support_], gamma)
    accuracy = svc.score(kernel, labels[is_test])
    return time.perf_counter() - start, accuracy


def ours(bench: Workbench, name: str) -> tuple[float, dict]:
    file, out = bench.folder / f"{name}.toml", bench.folder / name
    fixed = f'weights = "emk"\nwidth = {WIDTH}\nC = {COST}'
    file.write_text(re.sub("weights = .*", fixed, shipped_text(name)))
    command = [sys.executable, "-m", "dasksice", "run", file, "--out", out]
    taken = seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    return taken, json.loads((out / "metrics.json").read_text())


def compare(bench: Workbench, name: str) -> list[str]:
    (our_time, metrics), (their_time, accuracy) = ours(bench, name), stack(bench, name)
    return [
        name,
        f"{their_time:.1f} s, {accuracy:.1%}",
        f"{our_time:.1f} s, {metrics['accuracy']:.1%}",
        f"{their_time / our_time:.1f}x",
        " ".join(f"{stage} {taken:.1f}" for stage, taken in metrics["seconds"].items()),
    ]


if __name__ == "__main__":
    with workbench(workers=0) as bench:
        rows = (compare(bench, name) for name in sys.argv[1:] or ("msr-action3d", "msrc12"))
        print_table(["Job", "The stack", "dasksice", "Ratio", "Seconds"], rows)
