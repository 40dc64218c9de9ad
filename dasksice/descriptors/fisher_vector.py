"""Improved Fisher vectors (Perronnin et al. 2010), by scikit-learn and scikit-image."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np

from dasksice.descriptors.base import Fitted
from dasksice.descriptors.pooled import Atoms, Iterations, VocabularyDescriptor
from dasksice.descriptors.tensors import Power
from dasksice.errors import require
from dasksice.features.schema import Schema
from dasksice.numerics.pooling import Mean, Pool
from dasksice.numerics.power_normalisation import signed_power

_MIXTURE = ("weights_", "means_", "covariances_", "precisions_cholesky_")
# Features have length 1. Flat patches are all alike, and would get a Gaussian of no width.
_LEAST_VARIANCE = 1e-4
_LIKELIHOOD_TOLERANCE = 0.02


class FisherVector(VocabularyDescriptor):
    """The gradient of the features' likelihood under a mixture of `atoms` diagonal Gaussians.

    power: the signed power of each entry.
    """

    kind: Literal["fisher-vector"] = "fisher-vector"
    atoms: Atoms = 128
    iterations: Iterations = 100
    power: Power = 0.5

    sized_by = "`atoms` or `components`"

    def fit(self, sample: Sequence[np.ndarray], schema: Schema) -> Fitted:
        from sklearn.mixture import GaussianMixture

        embedding, vectors = self._learn_embedding(sample, schema)
        mixture = GaussianMixture(
            self.atoms,
            covariance_type="diag",
            tol=_LIKELIHOOD_TOLERANCE,
            reg_covar=_LEAST_VARIANCE,
            max_iter=self.iterations,
            init_params="k-means++",
            random_state=0,
        ).fit(vectors.astype(np.float64))
        return {**embedding, **{name: getattr(mixture, name) for name in _MIXTURE}}

    def _length(self, schema: Schema) -> int:
        return self.atoms * (2 * self._dimension(self.local.widths(schema)) + 1)

    def _pool(self, schema: Schema, fitted: Fitted) -> Pool:
        from sklearn.mixture import GaussianMixture

        mixture = GaussianMixture(self.atoms, covariance_type="diag")
        for name in _MIXTURE:
            setattr(mixture, name, fitted[name])
        gradient = partial(require("skimage.feature", "images").fisher_vector, gmm=mixture)
        return Mean(gradient, partial(signed_power, power=self.power))
