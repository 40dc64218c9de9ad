"""Small made-up hierarchies, and their kernel tensors written out the long way."""

import numpy as np

from dasksice.learning.kernels import BaseKernel
from dasksice.learning.problem import Problem
from dasksice.learning.tensor import MemoryTensor, Span, Terms


def hierarchies(seed, rows=36, levels=3, classes=3, length=6):
    """(rows, levels, length) vectors whose levels tell the classes apart unequally well."""
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    centres = random.normal(size=(classes, levels, length)) * np.linspace(0.2, 1, levels)[:, None]
    vectors = centres[labels] + 0.7 * random.normal(size=(rows, levels, length))
    return vectors, Problem(labels, np.ones(rows), np.arange(rows) // classes % 3)


def distances_of(vectors):
    return np.square(vectors[:, None, :, None] - vectors[None, :, None, :]).sum(axis=-1)


def tensor_of(vectors, gamma=0.05, cross_level=True, shape="gaussian"):
    rows, levels = vectors.shape[:2]
    terms, distances = Terms(levels, cross_level), distances_of(vectors).astype(np.float32)
    if not cross_level:
        distances = distances.diagonal(axis1=2, axis2=3)[..., None]
    whole = Span(slice(0, rows), slice(0, rows), False)
    folded = terms.fold(distances, BaseKernel(shape, gamma))
    return MemoryTensor(terms, (rows, rows), [(whole, folded)])
