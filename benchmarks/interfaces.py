"""Descriptors, weightings and prediction through each interface, on shapes nothing was tuned to.

The solver, the tensors, the readers and the images have benchmarks and peers of their own.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import numpy as np
from dtaidistance import dtw_ndim
from harness import print_table, seconds
from pyriemann.tangentspace import TangentSpace
from scipy.signal import periodogram
from sklearn.metrics.pairwise import euclidean_distances
from threadpoolctl import threadpool_limits
from workbench import PAPER_SICE, Workbench, workbench

import dasksice
from dasksice.descriptors import Descriptor, Fitted
from dasksice.estimators.transformers import TRANSFORMERS
from dasksice.features.body import mirror
from dasksice.features.schema import Schema
from dasksice.features.simulation import simulate

# Channels, frames, and enough sequences to time.
SHAPES = [(6, 10, 1000), (6, 5000, 200), (50, 100, 200), (400, 300, 8)]
PLAIN = {"features": ["values"], "scale": "shared"}
RIDGES = np.geomspace(5, 0.02, 10)


def logarithms(matrices: list[np.ndarray], ridges: np.ndarray) -> None:
    """pyRiemann's tangent vectors at the identity."""
    space, eye = TangentSpace(metric="logeuclid"), np.eye(len(matrices[0]))
    space.fit(eye[None])
    for ridge in ridges:
        space.transform(np.array(matrices) + ridge * eye)


def covariance_peer(sequences: list[np.ndarray]) -> None:
    logarithms([np.cov(one.T) for one in sequences], RIDGES)


def kernel_matrix_peer(sequences: list[np.ndarray]) -> None:
    distances = (euclidean_distances(one.T, squared=True) for one in sequences)
    logarithms([np.exp(-each / each.mean()) for each in distances], RIDGES)


def temporal_peer(sequences: list[np.ndarray]) -> None:
    spans = [
        (start / 2 / parts, (start / 2 + 1) / parts)
        for parts in (1, 2, 4)
        for start in range(2 * parts - 1)
    ]
    covariance_peer(
        [one[int(a * len(one)) : int(b * len(one))] for one in sequences for a, b in spans]
    )


def spectrum_peer(sequences: list[np.ndarray]) -> None:
    for one in sequences:
        power = periodogram(one, window=("tukey", 0.5), nfft=2 * len(one), axis=0)[1]
        np.log(np.add.reduceat(power, np.geomspace(1, len(one), 12).astype(int)))


CASES: dict[str, tuple[dict, Callable[[list[np.ndarray]], None] | None]] = {
    "sice": (PLAIN, None),
    "covariance": (PLAIN | {"ridges": tuple(RIDGES)}, covariance_peer),
    "inverse-covariance": (PLAIN | {"ridges": tuple(RIDGES)}, covariance_peer),
    "kernel-matrix": (PLAIN | {"ridges": tuple(RIDGES)}, kernel_matrix_peer),
    "temporal": ({"of": {"kind": "covariance", **PLAIN, "ridges": tuple(RIDGES)}}, temporal_peer),
    "spectrum": ({}, spectrum_peer),
}


def describe_all(
    descriptor: Descriptor, schema: Schema, fitted: Fitted, sequences: list[np.ndarray]
) -> None:
    for sequence in sequences:
        descriptor.transform(sequence, schema, fitted)


def descriptor_row(
    kind: str, channels: int, frames: int, ours: float, wrapped: float, theirs: float
) -> list[str]:
    against = f"{theirs / ours:.1f}x" if theirs else ""
    return [
        f"{kind}, {channels} x {frames:,}",
        f"{1e3 * ours:.2f}",
        f"{wrapped / ours:.2f}",
        against,
    ]


def descriptors() -> Iterator[list[str]]:
    random = np.random.default_rng(1)
    for kind, (settings, peer) in CASES.items():
        for channels, frames, count in SHAPES:
            if kind == "temporal" and channels > 100:
                continue
            mixing = np.eye(channels) + random.normal(size=(channels, channels)) / channels**0.5
            sequences = list((random.normal(size=(count, frames, channels)) @ mixing).astype("f4"))
            transformer = TRANSFORMERS[kind](**settings).fit(sequences[:2])
            learned = transformer.descriptor_, transformer.schema_, transformer.fitted_
            with threadpool_limits(1):
                ours = seconds(partial(describe_all, *learned, sequences), 2)
                theirs = seconds(partial(peer, sequences)) if peer else 0
            wrapped = seconds(partial(transformer.transform, sequences), 2)
            times = np.array([ours, wrapped, theirs]) / count
            yield descriptor_row(kind, channels, frames, *times)


def alignments() -> Iterator[list[str]]:
    """Against dtaidistance's compiled DTW on the same values and velocities."""
    random = np.random.default_rng(1)
    for channels, frames, _ in SHAPES:
        sequences = list(random.normal(size=(256, frames, channels)).cumsum(axis=1))
        transformer = dasksice.AlignmentTransformer().fit(sequences)
        descriptor, schema, fitted = (
            transformer.descriptor_,
            transformer.schema_,
            transformer.fitted_,
        )
        tracks = random.normal(size=(257, descriptor.samples, 2 * channels))
        one_to_all = {"block": ((0, 1), (1, 257)), "compact": True, "parallel": False}
        with threadpool_limits(1):
            ours = seconds(partial(descriptor.transform, sequences[0], schema, fitted), 10)
            theirs = seconds(partial(dtw_ndim.distance_matrix_fast, tracks, **one_to_all), 2)
        wrapped = seconds(partial(transformer.transform, sequences), 2) / len(sequences)
        yield descriptor_row("alignment", channels, frames, ours, wrapped, theirs)


def either_sides() -> Iterator[list[str]]:
    """A wrapper, so its baseline is the wrapped descriptor on each clip and its mirror image."""
    for frames in (10, 5000):
        clips = list(simulate(2, 2, 40, frames=(frames, frames)))
        transformer = dasksice.EitherSideTransformer(skeleton="kinect-v1").fit(clips)
        descriptor, schema = transformer.descriptor_, transformer.schema_
        both = [*clips, *(mirror(clip, schema.skeleton) for clip in clips)]
        with threadpool_limits(1):
            ours = seconds(partial(describe_all, descriptor, schema, {}, clips), 3)
            theirs = seconds(partial(describe_all, descriptor.of, schema, {}, both), 3)
        wrapped = seconds(partial(transformer.transform, clips), 2)
        times = np.array([ours, wrapped, theirs]) / len(clips)
        yield descriptor_row("either-side", len(schema.channels), frames, *times)


def weightings(bench: Workbench) -> Iterator[list[str]]:
    for sequences, classes in ((120, 2), (600, 100)):
        job = bench.simulated(sequences, classes) | {"split": None}
        clips, file = (
            simulate(classes, min(20, sequences // classes), sequences),
            bench.folder / "job.toml",
        )
        file.write_text(
            f"data.store = '{job['data']['store']}'\n"
            "descriptor = { kind = 'sice', features = ['values'] }"
        )
        arrays = (list(clips), clips.table["label"], clips.table["subject"])
        for name in ("emk", "single", "beta", "m", "mkl"):
            model = dasksice.SequenceClassifier(PAPER_SICE, skeleton="kinect-v1", weights=name)
            shutil.rmtree(bench.folder / "dasksice-cache", ignore_errors=True)
            command = [sys.executable, "-m", "dasksice", "run", file, "--out", bench.folder / "cli"]
            command += ["--set", f"model.weights={name}"]
            times = (
                seconds(partial(model.fit, *arrays)),
                seconds(partial(bench.run, job, f"model.weights={name}")),
                seconds(partial(subprocess.run, command, check=True, capture_output=True)),
            )
            yield [f"{name}, {sequences} rows, {classes} classes", *(f"{one:.1f}" for one in times)]


def predictions() -> Iterator[list[str]]:
    clips = simulate(20, 6, 301)
    *train, new = clips
    for descriptor in (None, "sice", "sck", "dck", "covariance"):
        model = dasksice.SequenceClassifier(descriptor, skeleton="kinect-v1")
        model.fit(train, clips.table["label"][:-1], clips.table["subject"][:-1])
        loaded, frames = model.model_, [new.reshape(len(new), -1)]
        each = [partial(part.describe, frames, loaded.schema) for part in loaded.parts]
        with threadpool_limits(1):
            describing = sum(seconds(one, 200) for one in each)
        predicting = seconds(partial(model.predict, [new]), 200)
        yield [
            descriptor or "The default recipe",
            f"{1e3 * describing:.1f}",
            f"{1e3 * predicting:.1f}",
            f"{predicting / describing:.2f}",
        ]


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["descriptors", "weightings", "predictions"]
    if "descriptors" in wanted:
        print_table(
            ["Channels x frames", "Function, ms", "Transformer / function", "Against its peer"],
            chain(descriptors(), alignments(), either_sides()),
        )
    if "weightings" in wanted:
        with workbench(workers=0) as bench:
            print_table(["Seconds", "Estimator", "`run`", "Command"], weightings(bench))
    if "predictions" in wanted:
        print_table(["One sequence", "Descriptors, ms", "`predict`, ms", "Ratio"], predictions())
