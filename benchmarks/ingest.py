"""Ingest of many text files against a bare numpy.loadtxt loop, and its memory as they multiply.

python benchmarks/ingest.py workers    10,000 files on two workers that are already running
python benchmarks/ingest.py command    the same as one command, which starts and stops its workers
python benchmarks/ingest.py memory     5,000 files and 50,000
"""

import argparse
import resource
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from harness import print_table, seconds

DISTINCT = 500


def simulated(root: Path, count: int, shape: list[int]) -> Path:
    """A folder of `count` CSV files. Past `DISTINCT` they are links, to spare the disk."""
    folder = root / f"{count}-of-{shape[0]}x{shape[1]}"
    if not folder.exists():
        folder.mkdir(parents=True)
        random = np.random.default_rng(0)
        for number in range(count):
            path = folder / f"{number}.csv"
            if number < DISTINCT:
                np.savetxt(path, random.normal(size=shape), "%.6f", ",")
            else:
                path.hardlink_to(folder / f"{number % DISTINCT}.csv")
    return folder


def run_command(folder: Path, store: str, workers: int) -> None:
    command = ["dasksice", "ingest", "table", str(folder), store, "--workers", str(workers)]
    subprocess.run(command, check=True, capture_output=True)


def on_running_workers(folder: Path, scratch: str) -> float:
    from dasksice.cli.session import session
    from dasksice.pipeline.ingest import ingest
    from dasksice.settings.data import Data

    with session(workers=2) as engine:
        # Enough files that each worker gets a task, and so loads its modules.
        some = Data.parse({"source": f"{folder}/1???.csv", "format": "table"})
        ingest(some, f"{scratch}/warm-up", engine)
        data = Data.parse({"source": folder, "format": "table"})
        return seconds(partial(ingest, data, f"{scratch}/store", engine))


def as_command(folder: Path, scratch: str) -> float:
    return seconds(partial(run_command, folder, f"{scratch}/store", 2))


def speed(measure: Callable[[Path, str], float], folder: Path, scratch: str) -> None:
    def loop() -> None:
        for path in folder.iterdir():
            np.loadtxt(path, delimiter=",")

    bare, ours = seconds(loop), measure(folder, scratch)
    row = [folder.name, f"{bare:.2f}", f"{ours:.2f}", f"{bare / ours:.2f}x"]
    print_table(["Files", "loadtxt loop, s", "Ingest, s", "Speed-up"], [row])


def peak_memory(folder: Path, scratch: str) -> list[str]:
    """Everything runs in one process here, so that its peak covers driver and tasks alike."""
    run_command(folder, f"{scratch}/{folder.name}.zarr", 0)
    return [folder.name, f"{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**10:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["workers", "command", "memory"])
    parser.add_argument("--shape", nargs=2, type=int, default=[100, 60], help="frames, channels")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the files for another time")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        files = partial(simulated, given.keep or Path(scratch), shape=given.shape)
        if given.what == "memory":
            rows = (peak_memory(files(count), scratch) for count in (5_000, 50_000))
            print_table(["Files", "Peak memory, MiB"], rows)
        else:
            measure = on_running_workers if given.what == "workers" else as_command
            speed(measure, files(10_000), scratch)


if __name__ == "__main__":
    main()
