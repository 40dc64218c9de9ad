"""The learned linear map from local features to standard scores."""

from collections.abc import Mapping

import numpy as np

from dasksice.features.local import Feature
from dasksice.features.units import inverse_root
from dasksice.numerics.projections import principal_projection

# Each column of these gets a unit of its own. The columns of any other feature share one.
_OF_MIXED_UNITS = ("derivatives", "neighbours", "colour")


def fit_embedding(
    vectors: np.ndarray, widths: Mapping[Feature, int], components: int, whitening: float = 0
) -> dict[str, np.ndarray]:
    """Learn `standard_scores`, in which each kind of feature has the same total variance."""
    offset = vectors.mean(axis=0, dtype=np.float64)
    rows = (vectors - offset) / np.sqrt(len(vectors))
    parts = np.split(np.einsum("ij,ij->j", rows, rows), np.cumsum(list(widths.values()))[:-1])
    variances = [
        len(part) * (part if feature in _OF_MIXED_UNITS else np.full_like(part, part.mean()))
        for feature, part in zip(widths, parts, strict=True)
    ]
    gains = inverse_root(np.concatenate(variances), at_zero=0)
    projection = principal_projection(rows, gains, components, whitening)
    return {"offset": offset.astype(np.float32), "projection": projection.astype(np.float32)}


def standard_scores(vectors: np.ndarray, embedding: Mapping[str, np.ndarray]) -> np.ndarray:
    """Float32 (points, components) scores, of mean 0 and mean variance 1 in training."""
    return (vectors - embedding["offset"]) @ embedding["projection"]
