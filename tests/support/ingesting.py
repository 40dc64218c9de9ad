"""Shorthand for tests that ingest files which they have written."""

import uuid

import numpy as np
import pandas as pd

from dasksice.pipeline.engine import Engine
from dasksice.pipeline.ingest import open_data
from dasksice.settings.data import Data


def noise(frames=12, channels=3, seed=0):
    """Values that survive being written as text."""
    return np.random.default_rng(seed).normal(size=(frames, channels)).round(4)


def save(path, values, names=("x", "y", "z"), **columns):
    """Write a CSV file, with `columns` before the channels."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns | dict(zip(names, values.T, strict=True))).to_csv(path, index=False)
    return path


def scratch():
    return f"memory://{uuid.uuid4().hex}"


def tables(source, **settings):
    return Data.parse({"source": source, "format": "table", **settings})


def opened(source, **settings):
    """The store that a job sees for table files."""
    return open_data(tables(source, **settings), scratch(), Engine())


def viewed(store, **settings):
    """The store that a job sees for an existing one."""
    return open_data(Data.parse({"store": store.url, **settings}), scratch(), Engine())


def column(store, name):
    return store.table[name].tolist()


def assert_holds(store, sequences):
    assert len(store) == len(sequences)
    for stored, expected in zip(store.rows().read(), sequences, strict=True):
        np.testing.assert_allclose(stored, expected.reshape(len(expected), -1), rtol=1e-14)
