"""Every reader against the fastest general tools, on one core with a warm disk cache.

The peers only parse numbers; the readers also check the file and shape its sequences.
Set AEON_PYTHON to a Python that has aeon to time its `.ts` reader too.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import data_folder, print_table, seconds
from PIL import Image
from reader_inputs import write_clips
from scipy.io import loadmat
from scipy.io.arff import loadarff

from dasksice.readers import FORMATS, make_reader

REPEATS = 3
AEON = f"""
import sys, timeit
from aeon.datasets import load_from_ts_file
read = lambda: [load_from_ts_file(path) for path in sys.argv[1:]]
print(min(timeit.repeat(read, number=1, repeat={REPEATS})))
"""


def timed(read: Callable[[Path], object], paths: list[Path]) -> float:
    return seconds(lambda: [read(path) for path in paths], REPEATS)


def split_numbers(path: Path) -> list[float]:
    """The least that a hand-written parser of ragged text does."""
    return [float(word) for word in path.read_bytes().split() if word[0] in b"-0123456789"]


def row(format: str, paths: list[Path], peers: dict[str, float]) -> list[object]:
    reader = make_reader(format, {})
    clips = list(map(Path, reader.select(list(map(str, paths)))))
    own = timed(lambda path: list(reader.read(path)), clips)
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    ratios = ", ".join(f"{time / own:.1f}x {peer}" for peer, time in peers.items())
    return [format, len(paths), f"{own:.3f}", f"{megabytes / own:.0f}", ratios]


def rows(data: Path, made: Path) -> Iterator[list[object]]:
    text = {"numpy.loadtxt": np.loadtxt, "pandas": partial(pd.read_csv, sep=r"\s+", header=None)}
    ragged = {"split and float": split_numbers}
    from_json = {"json.loads": lambda path: json.loads(path.read_bytes())}
    cases: dict[str, tuple[Iterator[Path], Mapping[str, Callable[[Path], object]]]] = {
        "table": (data.glob("abide/samples/*.1D"), text),
        "msr-action3d": (data.glob("msr-action3d/*/*_skeleton3D.txt"), text),
        "msr-dailyactivity3d": (data.glob("msr-dailyactivity3d/*_proj.txt"), text),
        "msrc12": (data.glob("msrc12/samples/*.csv"), text),
        "utkinect": (data.glob("utkinect/joints/*.txt"), text),
        "ts": (data.glob("uea/*/*.ts"), {}),
        "arff": (data.glob("uea/*/*.arff"), {"SciPy": loadarff}),
        "amc": (data.glob("hdm05/**/*.amc"), ragged),
        "bvh": (data.glob("bvh/*.bvh"), ragged),
        "ntu": (made.glob("ntu/*"), ragged),
        "florence3d": (data.glob("florence3d/*.mat"), {"SciPy": loadmat}),
        "mat": (made.glob("mat/*"), {"SciPy": loadmat}),
        "numpy": (made.glob("numpy/*"), {"numpy.load": np.load}),
        **{name: (made.glob(f"{name}/*"), from_json) for name in ("coco", "openpose", "mediapipe")},
        "images": (data.glob("flowers17/*/*0.jpg"), {"Pillow": lambda p: np.array(Image.open(p))}),
    }
    for format in FORMATS:
        paths = sorted(cases[format][0])
        peers = {name: timed(read, paths) for name, read in cases[format][1].items()}
        if format == "ts" and (python := os.environ.get("AEON_PYTHON")):
            peers["aeon"] = float(subprocess.check_output([python, "-c", AEON, *paths]))
        yield row(format, paths, peers)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_clips(Path(folder))
        header = ["Format", "Files", "Seconds", "MB/s", "Speed against"]
        print_table(header, rows(data_folder(), Path(folder)))
