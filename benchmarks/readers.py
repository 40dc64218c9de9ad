"""Reading the public sets, against the fastest general tools, on one core with a warm disk cache.

The peers only parse numbers; the readers also check the file and shape its sequences.
Set AEON_PYTHON to a Python that has aeon to time its `.ts` reader too.
"""

import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import data_folder, print_table, seconds

from dasksice.readers import make_reader

REPEATS = 3
TEXT_SETS = {
    "msr-action3d": "msr-action3d/*/*_skeleton3D.txt",
    "msr-dailyactivity3d": "msr-dailyactivity3d/*_proj.txt",
    "msrc12": "msrc12/samples/*.csv",
    "utkinect": "utkinect/joints/*.txt",
}
AEON = f"""
import sys, timeit
from aeon.datasets import load_from_ts_file
read = lambda: [load_from_ts_file(path) for path in sys.argv[1:]]
print(min(timeit.repeat(read, number=1, repeat={REPEATS})))
"""


def timed(read: Callable[[Path], object], paths: list[Path]) -> float:
    return seconds(lambda: [read(path) for path in paths], REPEATS)


def row(format: str, paths: list[Path], peers: dict[str, float]) -> list[object]:
    reader = make_reader(format, {})
    own = timed(lambda path: list(reader.read(path)), paths)
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    ratios = ", ".join(f"{time / own:.1f}x {peer}" for peer, time in peers.items())
    return [format, len(paths), f"{own:.3f}", f"{megabytes / own:.0f}", ratios]


def rows(data: Path) -> Iterator[list[object]]:
    for format, pattern in TEXT_SETS.items():
        paths = sorted(data.glob(pattern))
        pandas = timed(lambda path: pd.read_csv(path, sep=r"\s+", header=None), paths)
        yield row(format, paths, {"numpy.loadtxt": timed(np.loadtxt, paths), "pandas": pandas})
    paths, peers = sorted(data.glob("uea/*/*.ts")), {}
    if python := os.environ.get("AEON_PYTHON"):
        peers["aeon"] = float(subprocess.check_output([python, "-c", AEON, *paths]))
    yield row("ts", paths, peers)
    yield row("amc", sorted(data.glob("hdm05/**/*.amc")), {})


if __name__ == "__main__":
    print_table(["Format", "Files", "Seconds", "MB/s", "Speed against"], rows(data_folder()))
