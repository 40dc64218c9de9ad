"""Linear maps that give features comparable units, and keep only their principal components."""

import numpy as np

# Whitening takes anything fainter than this share of the largest variance to be noise.
_FAINTEST = 1e-4


def principal_projection(
    rows: np.ndarray, gains: np.ndarray, components: int, whitening: float = 0
) -> np.ndarray:
    """The map from deviations to at most `components` scores, of mean variance 1.

    `rows' rows` is the covariance. Features are multiplied by `gains`, and are rotated only to
    drop some or to whiten. With no `whitening` faint components stay faint; 1 makes all equal.
    """
    rows = rows * gains
    if len(gains) <= components and not whitening:
        return np.diag(gains) / (
            np.sqrt(np.square(rows).sum() / (np.count_nonzero(gains) or 1)) or 1
        )
    variances, axes = np.linalg.eigh(rows.T @ rows)
    variances, axes = variances[-components:], axes[:, -components:]
    boosts = np.maximum(variances, _FAINTEST * variances[-1] or 1) ** (-whitening / 2)
    return gains[:, None] * axes * boosts / (np.sqrt(np.mean(variances * boosts**2)) or 1)
