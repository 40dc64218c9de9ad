import numpy as np
import pytest
from sklearn.decomposition import PCA

from dasksice.numerics.projections import principal_projection


@pytest.mark.parametrize("whitening", [0, 0.5, 1])
def test_scores_are_principal_components_whitened_in_part(whitening):
    random = np.random.default_rng(0)
    rows = random.standard_normal((200, 6)) @ random.standard_normal((6, 6))
    rows -= rows.mean(axis=0)
    gains = random.uniform(1, 2, 6)
    expected = PCA(3).fit_transform(rows * gains)
    expected /= expected.std(axis=0) ** whitening
    scores = rows @ principal_projection(rows / np.sqrt(200), gains, 3, whitening)
    np.testing.assert_allclose(abs(scores[:, ::-1]), abs(expected) / expected.std(), atol=1e-9)


@pytest.mark.parametrize("whitening", [0, 1])
def test_rows_that_never_vary_give_a_finite_map(whitening):
    assert np.isfinite(principal_projection(np.zeros((5, 3)), np.ones(3), 3, whitening)).all()
