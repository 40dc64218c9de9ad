"""The covariances that solver.py times: real sequences, and simulated ones of many shapes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from harness import data_folder
from scipy.signal import lfilter

from dasksice.readers import make_reader

SKELETON = np.geomspace(5, 0.02, 10)
CORRELATION = np.geomspace(0.8, 0.02, 10)
SPARSE = np.geomspace(0.9, 0.3, 10)
DENSE = np.geomspace(0.1, 0.005, 10)

# Given how many sequences to take, evenly spread, or None for all of them.
Source = Callable[[int | None], Iterator[np.ndarray]]


@dataclass(frozen=True)
class Input:
    name: str
    source: Source
    features: Callable[[np.ndarray], np.ndarray]
    penalties: np.ndarray
    sample: int = 8

    def covariances(self, count: int | None) -> Iterator[np.ndarray]:
        """Each is scaled to mean diagonal 1, unless it is zero."""
        for sequence in self.source(count):
            frames = sequence.reshape(len(sequence), -1).astype(np.float64)
            frames = self.features(frames[np.isfinite(frames).all(axis=1)])
            covariance = np.cov(frames, rowvar=False, bias=True)
            yield covariance / (covariance.diagonal().mean() or 1)


def coordinates(frames: np.ndarray) -> np.ndarray:
    return frames


def differences(frames: np.ndarray) -> np.ndarray:
    steps = np.diff(frames, axis=0)
    return np.hstack([steps[:-1], steps[1:]])


def z_scores(frames: np.ndarray) -> np.ndarray:
    deviations = frames.std(axis=0)
    return frames / np.where(deviations > 0, deviations, 1)


def _spread(items: list, count: int | None) -> list:
    if count is None or count >= len(items):
        return items
    return [items[(2 * place + 1) * len(items) // (2 * count)] for place in range(count)]


def _files(format: str, pattern: str, count: int | None) -> Iterator[np.ndarray]:
    reader, paths = make_reader(format, {}), sorted(data_folder().glob(pattern))
    records = [record.values for path in _spread(paths, count) for record in reader.read(path)]
    yield from _spread(records, count)


def _packed(name: str, count: int | None) -> Iterator[np.ndarray]:
    with np.load(data_folder() / name) as packed:
        frames, offsets = packed["frames"], packed["offsets"]
    for start, stop in _spread(list(pairwise(offsets)), count):
        yield frames[start:stop]


def _cni(atlas: str, count: int | None) -> Iterator[np.ndarray]:
    for path in _spread(sorted(data_folder().glob(f"cni-samples/*/*_{atlas}.csv")), count):
        yield np.loadtxt(path, delimiter=",").T


def _simulate(kind: str, channels: int, frames: int, count: int | None) -> Iterator[np.ndarray]:
    """Five shared factors under noise, or a chain in which each channel follows the one before."""
    random = np.random.default_rng([channels, frames])
    for _ in range(count or 1):
        noise = random.normal(size=(frames, channels))
        if kind == "chain":
            yield lfilter([1], [1, -0.7], noise)
        else:
            yield noise + random.normal(size=(frames, 5)) @ random.normal(size=(5, channels))


def _read(format: str, pattern: str) -> Source:
    return partial(_files, format, pattern)


def _simulated(kind: str, channels: int, frames: int, grid: str) -> Input:
    return Input(
        f"simulated {kind}, {frames} x {channels}, {grid} penalties",
        partial(_simulate, kind, channels, frames),
        z_scores,
        {"sparse": SPARSE, "usual": CORRELATION, "dense": DENSE}[grid],
        sample=max(1, 200 // channels),
    )


MAIN = [
    Input("MSR-Action3D", _read("msr-action3d", "msr-action3d/MSR*/*.txt"), differences, SKELETON),
    Input("MSRC-12", partial(_packed, "msrc12/gestures.npz"), coordinates, SKELETON),
    Input("HDM05", _read("amc", "hdm05/*/*/*.amc"), coordinates, SKELETON),
    Input("ABIDE", partial(_packed, "abide/series.npz"), z_scores, CORRELATION),
]
OTHER_REAL = [
    Input("CNI, 200 regions", partial(_cni, "cc200"), z_scores, CORRELATION, sample=2),
    Input("CNI, 116 regions", partial(_cni, "aal"), z_scores, CORRELATION, sample=2),
    Input(
        "MSR-DailyActivity3D",
        _read("msr-dailyactivity3d", "msr-dailyactivity3d/*.txt"),
        differences,
        SKELETON,
    ),
    Input("UTKinect", _read("utkinect", "utkinect/joints/*.txt"), coordinates, SKELETON),
    Input("Florence3D", _read("florence3d", "florence3d/*.mat"), coordinates, SKELETON),
    *(
        Input(name, _read(format, f"uea/{name}/*.{format}"), z_scores, CORRELATION, sample=40)
        for format, names in {
            "ts": ("BasicMotions", "Epilepsy", "Handwriting", "JapaneseVowels", "NATOPS"),
            "arff": ("ERing",),
        }.items()
        for name in names
    ),
]
SIMULATED = [
    _simulated(kind, channels, frames, grid)
    for channels in (6, 30, 150, 400)
    for kind, frames, grid in (
        ("factors", 10, "sparse"),
        ("factors", 100, "usual"),
        ("factors", 5000, "dense"),
        ("chain", 100, "sparse"),
        ("chain", 5000, "usual"),
        ("chain", 1000, "dense"),
    )
]
