import numpy as np
import pytest
from scipy.linalg import logm
from series import sensors, walks
from sklearn.covariance import graphical_lasso

from dasksice.descriptors.sice import Sice
from dasksice.errors import InputError
from dasksice.numerics.spd import vectorise

(WALK,), SCHEMA = walks(1, 6), sensors(6)


def test_levels_are_logarithms_of_scikit_learns_precisions():
    descriptor = Sice(scale="correlation", penalties=[0.1, 0.6])
    vectors, diagnostics = descriptor.transform(WALK, SCHEMA, {})
    for level, penalty in enumerate([0.1, 0.6]):
        shifted = np.corrcoef(WALK.T) + penalty * np.eye(6)
        precision = graphical_lasso(shifted, penalty, tol=1e-9, enet_tol=1e-12)[1]
        np.testing.assert_allclose(vectors[level], vectorise(logm(precision)), atol=3e-3)
        assert diagnostics["density"][level] == (np.count_nonzero(precision) - 6) / 30
    assert diagnostics["converged"].all()
    assert 0 < diagnostics["density"][1] < diagnostics["density"][0]


def test_the_usual_grid_runs_from_diagonal_to_dense():
    descriptor = Sice(features=["values"], scale="shared")
    np.testing.assert_allclose(descriptor.grid, np.geomspace(5, 0.02, 10))
    links = np.count_nonzero(descriptor.precisions(WALK, SCHEMA, {}), axis=(1, 2))
    assert links[0] == 6
    assert links[-1] > 20


def test_other_grids():
    assert Sice(scale="correlation").grid[0] == 0.8
    assert Sice(levels=3, penalty_range=[0.01, 1]).grid == pytest.approx([1, 0.1, 0.01])
    assert Sice(levels=1, penalty_range=[0.01, 1]).grid == pytest.approx([0.1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"penalties": [1], "levels": 2}, "not both"),
        ({"penalties": [0]}, "penalties.0"),
        ({"features": ["time", "time"]}, "none twice"),
        ({"level": 3}, "did you mean 'levels'"),
    ],
)
def test_faulty_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Sice.parse(settings)
