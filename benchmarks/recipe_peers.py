"""What users would pick instead. `recipe.py` runs this as `PYTHON recipe_peers.py PEER FILE.npz`.

It does not import dasksice, since aeon needs an environment of its own.
"""

import json
import sys
import time
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline

# The penalties that aeon's classifier chooses among, and a few stronger ones.
PENALTIES = np.logspace(-3, 5, 13)
REFERENCE_ROWS = 200


class Tangent(BaseEstimator):
    """A peer's tangent space at the mean of a sample, since a mean of all rows takes minutes."""

    def __init__(self, space: Any) -> None:
        self.space = space

    def fit(self, inputs: np.ndarray, labels: np.ndarray) -> "Tangent":
        self.space_ = self.space.fit(np.random.default_rng(0).permutation(inputs)[:REFERENCE_ROWS])
        return self

    def transform(self, inputs: np.ndarray) -> np.ndarray:
        return self.space_.transform(inputs)


def multirocket(clips: list[np.ndarray]) -> tuple[np.ndarray, Any]:
    from aeon.classification.convolution_based import MultiRocketClassifier
    from numba import get_num_threads

    inputs, model = (
        np.array([clip.T for clip in clips]),
        MultiRocketClassifier(n_jobs=get_num_threads(), random_state=0),
    )
    model.fit(inputs[:4], np.arange(4) % 2).predict(inputs[:2])  # Compiling is not timed.
    return inputs, model


def pyriemann(clips: list[np.ndarray]) -> tuple[np.ndarray, Any]:
    from pyriemann.estimation import Covariances
    from pyriemann.tangentspace import TangentSpace

    inputs = np.concatenate([Covariances("oas").transform(clip.T[None]) for clip in clips])
    # A clip that never moves has no covariance, which pyRiemann refuses.
    inputs += 1e-9 * inputs.trace(axis1=1, axis2=2).mean() * np.eye(inputs.shape[1])
    return inputs, make_pipeline(Tangent(TangentSpace()), RidgeClassifierCV(PENALTIES))


def nilearn(clips: list[np.ndarray]) -> tuple[np.ndarray, Any]:
    from nilearn.connectome import ConnectivityMeasure

    random, inputs = np.random.default_rng(0), np.empty(len(clips), object)
    faint = 1e-4 * np.mean([clip.std(axis=0).mean() for clip in clips])
    for row, clip in enumerate(clips):
        inputs[row] = clip + faint * random.standard_normal(clip.shape)  # Likewise.
    tangent = ConnectivityMeasure(kind="tangent", vectorize=True)
    return inputs, make_pipeline(Tangent(tangent), RidgeClassifierCV(PENALTIES))


PEERS = {"MultiRocket": multirocket, "pyRiemann": pyriemann, "nilearn": nilearn}


def main(peer: str, path: str) -> None:
    """Print the errors over the folds, and the seconds of fitting and predicting."""
    given = np.load(path)
    labels = given["labels"]
    inputs, model = PEERS[peer](np.split(given["frames"], given["cuts"]))
    errors, start = 0, time.perf_counter()
    for train, test in zip(given["train"], given["test"], strict=True):
        predicted = model.fit(inputs[train], labels[train]).predict(inputs[test])
        errors += int(np.sum(predicted != labels[test]))
    print(json.dumps({"errors": errors, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
