"""A small data set with one known connection a class, and quick jobs on it."""

import numpy as np

import dasksice


def linked_series(labels, rows=12, channels=6, seed=0):
    """In the n-th class, channel n + 1 follows channel 0. There are four subjects and two sites."""
    random, sequences = np.random.default_rng(seed), []
    for number in np.repeat(range(len(labels)), rows):
        frames = random.normal(size=(80, channels))
        frames[:, number + 1] += 2 * frames[:, 0]
        sequences.append(frames)
    subjects = np.arange(len(sequences)) % 4 + 1
    table = {"label": np.repeat(labels, rows), "subject": subjects, "site": subjects > 2}
    return sequences, table


SICE = {"kind": "sice", "scale": "correlation", "penalties": [0.5, 0.2]}


def toy_job(folder, sequences, table, skeleton=None, **tables):
    """Odd subjects train. `tables` are merged into the job's own, or remove them if None."""
    dasksice.write_store(folder / "toy.zarr", sequences, table, skeleton=skeleton)
    job = {
        "data": {"store": str(folder / "toy.zarr"), **tables.pop("data", {})},
        "split": {"test": {"subject": [2, 4]}},
        "descriptor": [SICE],
        "model": {"width": 5, "C": 100, **tables.pop("model", {})},
        "cache": {"path": str(folder / "cache")},
    }
    return {name: table for name, table in (job | tables).items() if table is not None}
