"""Under a linear kernel each duel is one hyperplane, so a few made-up rows can replace the support.

They are the mean of each class and, for each duel, a point that lies from the second class's mean
along the hyperplane's normal.
"""

from math import comb

import numpy as np

from dasksice.learning.machine import Machine


def count_prototypes(classes: int) -> int:
    return classes + comb(classes, 2)


def prototypes(machine: Machine, labels: np.ndarray) -> tuple[np.ndarray, Machine]:
    """(prototypes, support) shares that mix them from rows of these `labels`, and their machine.

    Its margins differ from the original's by a constant for each duel, which `aligned` removes.
    """
    classes = np.arange(len(machine.intercepts))
    firsts, seconds = np.triu_indices(len(classes), 1)
    members = labels == classes[:, None]
    means = (members / members.sum(axis=1, keepdims=True)).astype(np.float32)
    normals = machine.coefficients().T
    # Steps of about the rows' own spread keep float32 distances from cancelling.
    lengths = np.linalg.norm(normals, axis=1)
    shares = np.vstack([means, means[seconds] + normals / lengths[:, None]])
    duals = np.zeros((len(shares), len(classes)))
    duals[len(classes) + np.arange(len(firsts)), seconds] = duals[seconds, firsts] = lengths
    return shares, Machine(np.r_[classes, firsts], duals, np.zeros_like(machine.intercepts))


def aligned(machine: Machine, kernel: np.ndarray, margins: np.ndarray) -> Machine:
    """The same with intercepts that give these `margins` for the one row of `kernel`."""
    (errors,) = margins - machine.margins(kernel)
    return Machine(machine.labels, machine.duals, machine.intercepts + errors)
