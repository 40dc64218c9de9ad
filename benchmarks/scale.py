"""Large simulated jobs through `dasksice run`, with two workers and a driver of 4 GB each.

python benchmarks/scale.py [CASE...]
"""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from harness import print_table
from scipy.signal import lfilter
from workbench import PAPER_SICE, Tables, Workbench, workbench

import dasksice

LIMITS = {"workers": 2, "memory": "4GB", "driver_memory": "4GB"}
DEFAULT_RECIPE: Tables = {"descriptor": []}


def series(bench: Workbench, count: int, channels: int, frames: int, descriptor: Tables) -> Tables:
    """Two classes of smooth noise that mix a few hidden sources slightly differently."""
    random, sources = np.random.default_rng(0), max(2, channels // 10)
    common = random.normal(size=(sources, channels)) * (random.random((sources, channels)) < 0.3)
    mixings = common + 0.4 * random.normal(size=(2, *common.shape)) / np.sqrt(channels)

    def clips() -> Iterator[np.ndarray]:
        for row in range(count):
            hidden = lfilter([1], [1, -0.5], random.normal(size=(frames, sources)), axis=0)
            yield hidden @ mixings[row % 2] + random.normal(size=(frames, channels))

    store, rows = bench.folder / f"{count}-{channels}.zarr", np.arange(count)
    dasksice.write_store(store, clips(), {"label": rows % 2, "subject": rows * 20 // count})
    return {
        "data": {"store": str(store)},
        "split": {"test": {"subject": [0, 1, 2, 3]}},
        "descriptor": [descriptor],
    }


CASES = {
    "5,000 actions": lambda bench: bench.simulated(5_000, 60, "kinect-v2"),
    "50,000 actions": lambda bench: bench.simulated(50_000, 60, "kinect-v2"),
    "2,000 x 400 channels": lambda bench: series(
        bench, 2_000, 400, 200, PAPER_SICE | {"scale": "correlation"}
    ),
    "50,000 windows": lambda bench: series(bench, 50_000, 6, 50, PAPER_SICE),
    "500,000 windows": lambda bench: series(bench, 500_000, 6, 50, PAPER_SICE),
    "Default, 100,000 actions": lambda bench: bench.simulated(100_000, 60) | DEFAULT_RECIPE,
    "Default, 100,000 windows": lambda bench: series(bench, 100_000, 6, 50, {}) | DEFAULT_RECIPE,
    "Default, 400 channels": lambda bench: series(bench, 2_000, 400, 200, {}) | DEFAULT_RECIPE,
}


def watch(command: list[str]) -> tuple[int, list[int]]:
    """The driver's peak resident memory, and that of every worker process there has been."""
    driver, peaks = psutil.Popen(command), {}
    while driver.poll() is None:
        with suppress(psutil.Error):
            # Workers are the children of the fork server.
            for process in [driver, *(w for child in driver.children() for w in child.children())]:
                status = Path(f"/proc/{process.pid}/status").read_text()
                with suppress(IndexError):
                    peaks[process.pid] = 1024 * int(status.split("VmHWM:")[1].split()[0])
        time.sleep(0.25)
    if driver.returncode:
        raise subprocess.CalledProcessError(driver.returncode, command)
    return peaks.pop(driver.pid), list(peaks.values())


def as_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(one)}" for key, one in value.items()) + "}"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


def measure(bench: Workbench, name: str) -> list[object]:
    job = bench.job(CASES[name](bench) | {"cluster": LIMITS}, cache="work/cache")
    work, file = bench.folder / "work", bench.folder / "job.toml"
    file.write_text("\n".join(f"{key} = {as_toml(table)}" for key, table in job.items()))
    plan, start = dasksice.plan(file), time.perf_counter()
    driver, workers = watch(
        [sys.executable, "-m", "dasksice", "run", str(file), "--out", str(work / "run")]
    )
    elapsed, metrics = (
        time.perf_counter() - start,
        json.loads((work / "run/metrics.json").read_text()),
    )
    disk = sum(path.stat().st_size for path in work.rglob("*"))
    shutil.rmtree(work)
    measured = {"driver_bytes": driver, "worker_bytes": max(workers), "disk_bytes": disk}
    return [
        name,
        metrics["training"]["learner"],
        f"{metrics['accuracy']:.1%}",
        f"{elapsed:.0f} s ({plan['seconds']:.0f})",
        f"{1000 * metrics['seconds']['extract'] / metrics['sequences']:.2f} ms",
        *(f"{size / 1e9:.2f} GB ({plan[key] / 1e9:.2f})" for key, size in measured.items()),
        len(workers) - LIMITS["workers"],
        " ".join(f"{stage} {taken:.0f}" for stage, taken in metrics["seconds"].items()),
    ]


if __name__ == "__main__":
    header = ["Job", "Learner", "Accuracy", "Time (planned)", "Extraction a sequence"]
    header += ["Driver", "Worker", "Disk", "Restarts", "Seconds"]
    with workbench(workers=0) as bench:
        print_table(header, (measure(bench, name) for name in sys.argv[1:] or CASES))
