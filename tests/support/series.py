"""Small sequences and schemas for the tests of features and descriptors."""

import numpy as np

from dasksice.features.schema import Schema
from dasksice.features.simulation import simulate
from dasksice.features.skeletons import resolve_skeleton


def sensors(channels):
    return Schema(channels=tuple(f"c{number}" for number in range(channels)))


def body(layout="kinect-v1"):
    skeleton = resolve_skeleton(layout)
    return Schema(channels=skeleton.channels, skeleton=skeleton)


def walks(count, channels, frames=40, seed=0):
    """Random walks whose channels are mixed, so that they correlate."""
    random = np.random.default_rng(seed)
    steps = random.standard_normal((count, frames, channels))
    return list(steps.cumsum(axis=1) @ random.standard_normal((channels, channels)))


def actions(count, layout="kinect-v1"):
    """Simulated float64 (frames, joints, dimensions) clips."""
    return [clip.astype(np.float64) for clip in simulate(4, 3, count, skeleton=layout)]


def described(descriptor, sequences, schema):
    """The (sequences, levels, length) vectors, after fitting on those same sequences."""
    sequences = [sequence.reshape(len(sequence), -1) for sequence in sequences]
    fitted = descriptor.fit(sequences, schema) if descriptor.learns(schema) else {}
    vectors = np.array([descriptor.transform(one, schema, fitted).vectors for one in sequences])
    assert vectors.shape[1:] == descriptor.shape(schema)
    assert vectors.dtype == np.float32
    return vectors


def distances(vectors):
    """Squared distances between all levels of all sequences."""
    flat = vectors.reshape(-1, vectors.shape[-1]).astype(np.float64)
    return np.square(flat[:, None] - flat).sum(axis=-1)
