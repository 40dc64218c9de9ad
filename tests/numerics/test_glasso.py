import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from sklearn.covariance import graphical_lasso

from dasksice import InputError, sice_path
from dasksice.numerics.spd import matrix_log, vectorise

GRID = np.geomspace(5, 0.02, 10)
KINDS = ["noise", "factors", "walk", "duplicates", "constants", "units", "offset"]


def moments(kind, frames, channels, seed=0):
    """Uncentred second moments with mean diagonal 1, of the kinds that trouble solvers."""
    random = np.random.default_rng(seed)
    noise = random.normal(size=(frames, channels))
    series = {
        "noise": noise,
        "factors": 0.3 * noise
        + random.normal(size=(frames, 3)) @ random.normal(size=(3, channels)),
        "walk": noise.cumsum(axis=0).cumsum(axis=1),
        "duplicates": noise[:, random.integers(0, channels // 3 + 1, channels)],
        "constants": noise * (random.random(channels) < 0.6),
        "units": noise.cumsum(axis=1) * 10 ** random.uniform(-4, 4, channels),
        "offset": noise + 100,
    }[kind]
    product = series.T @ series
    return product / (product.diagonal().mean() or 1)


def objective(covariance, precision, penalty):
    fit = np.linalg.slogdet(precision)[1] - (covariance * precision).sum()
    return fit - penalty * np.abs(precision).sum()


def duality_gap(covariance, precision, penalty):
    dual = covariance + np.clip(np.linalg.inv(precision) - covariance, -penalty, penalty)
    if np.linalg.eigvalsh(dual)[0] <= 0:
        return np.inf
    return -np.linalg.slogdet(dual)[1] - len(dual) - objective(covariance, precision, penalty)


def log_errors(precisions, optima):
    found, best = matrix_log(precisions), matrix_log(optima)
    return np.linalg.norm(found - best, axis=(-2, -1)) / np.linalg.norm(best, axis=(-2, -1))


def assert_sound(path):
    assert np.array_equal(path.precisions, path.precisions.swapaxes(1, 2))
    assert np.isfinite(np.linalg.cholesky(path.precisions)).all()
    assert (path.gaps >= 0).all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("frames", "channels"), [(8, 33), (300, 16)])
def test_meets_the_optimality_conditions(kind, frames, channels):
    covariance = moments(kind, frames, channels)
    path = sice_path(covariance, GRID, tolerance=1e-8)
    assert path.converged.all()
    assert np.count_nonzero(path.precisions[-1]) > channels
    for penalty, precision in zip(GRID, path.precisions, strict=True):
        subgradient = (np.linalg.inv(precision) - covariance) / penalty
        support = np.abs(precision) > 1e-6
        assert np.abs(subgradient).max() <= 1 + 1e-4
        np.testing.assert_allclose(subgradient[support], np.sign(precision[support]), atol=1e-4)
        assert not precision[np.abs(subgradient) < 0.999].any()


@pytest.mark.parametrize("penalty", [0.5, 0.2, 0.05])
def test_agrees_with_scikit_learn(penalty):
    covariance = moments("factors", 100, 14)
    shifted = covariance + penalty * np.eye(14)
    theirs = graphical_lasso(shifted, penalty, tol=1e-9, enet_tol=1e-12, max_iter=5000)[1]
    assert 14 < np.count_nonzero(theirs) < 14 * 14
    assert log_errors(sice_path(covariance, penalty).precisions[0], theirs) < 1e-3
    close = sice_path(covariance, penalty, tolerance=1e-8).precisions[0]
    np.testing.assert_allclose(close, theirs, atol=1e-6)
    assert np.array_equal(close != 0, theirs != 0)


@given(st.sampled_from(KINDS), st.sampled_from([1, 3, 20, 500]), st.integers(2, 70), st.integers(0))
def test_default_is_accurate_and_its_gaps_are_true(kind, frames, channels, seed):
    covariance = moments(kind, frames, channels, seed)
    path, best = sice_path(covariance, GRID), sice_path(covariance, GRID, tolerance=1e-7)
    assert_sound(path)
    assert path.converged.all()
    assert log_errors(path.precisions, best.precisions).max() <= 1e-3
    for penalty, found, optimum, gap in zip(
        GRID, path.precisions, best.precisions, path.gaps, strict=True
    ):
        assert duality_gap(covariance, optimum, penalty) < 1e-6 * channels
        assert gap == pytest.approx(duality_gap(covariance, found, penalty), abs=1e-7)
        assert gap <= 1e-2 * channels


@pytest.mark.parametrize(("kind", "penalty"), [("noise", 3e-3), ("factors", 5e-4)])
def test_large_dense_supports(kind, penalty):
    covariance = moments(kind, 400, 130)
    path = sice_path(covariance, [0.05, penalty])
    assert path.converged.all()
    assert np.count_nonzero(path.precisions[1]) > 48 * 130
    assert duality_gap(covariance, path.precisions[1], penalty) < 1.3
    best = sice_path(covariance, [0.05, penalty], tolerance=1e-6)
    assert log_errors(path.precisions, best.precisions).max() <= 1e-3


@given(st.sampled_from(KINDS), st.integers(1, 30), st.integers(1, 40), st.integers(3, 8))
def test_tiny_penalties_on_singular_covariances(kind, frames, channels, digits):
    path = sice_path(moments(kind, frames, channels), [10.0**-digits])
    assert_sound(path)
    assert path.converged.all()
    assert path.gaps[0] <= 1e-2 * channels


def test_a_penalty_below_rounding_is_reported_and_spares_the_other_levels():
    path = sice_path(moments("walk", 3, 20), [1e-30, 0.1, 1e-14])
    assert_sound(path)
    assert path.converged.tolist() == [False, True, False]


def test_a_vanishing_penalty_gives_the_inverse():
    covariance = moments("factors", 200, 10)
    path = sice_path(covariance, 1e-30)
    assert path.converged.all()
    assert log_errors(path.precisions[0], np.linalg.inv(covariance)) < 1e-3


@pytest.mark.parametrize("scale", [1e-100, 1e-12, 1e12, 1e100])
def test_scale_changes_nothing(scale):
    covariance = moments("walk", 10, 25)
    scaled = sice_path(covariance * scale, GRID * scale)
    assert scaled.converged.all()
    plain = sice_path(covariance, GRID)
    assert log_errors(scaled.precisions * scale, plain.precisions).max() < 1e-5


def test_penalties_come_back_in_the_order_given():
    covariance, penalties = moments("factors", 30, 20), [0.1, 0.7, 0.02, 0.1, 9]
    path = sice_path(covariance, penalties)
    alone = [sice_path(covariance, penalty).precisions[0] for penalty in penalties]
    assert path.converged.all()
    assert log_errors(path.precisions, alone).max() < 2e-3


def test_components_are_those_of_the_thresholded_covariance():
    covariance = moments("noise", 30, 40)
    counts = set()
    for penalty, precision in zip(GRID, sice_path(covariance, GRID).precisions, strict=True):
        count, labels = connected_components(np.abs(covariance) > penalty)
        assert np.array_equal(connected_components(precision != 0)[1], labels)
        counts.add(count)
    assert len(counts) > 2


@pytest.mark.parametrize("variances", [[0], [3], [0, 0, 0], [1e-12, 0, 1e12]])
def test_diagonal_covariances_have_a_closed_form(variances):
    path = sice_path(np.diag(variances), [0.5])
    assert np.array_equal(path.precisions[0], np.diag(1 / (np.array(variances) + 0.5)))
    assert (path.gaps[0], path.converged[0]) == (0, True)


def test_takes_any_layout_and_float32_rounding_and_leaves_its_input_alone():
    covariance = moments("walk", 4, 30)
    rounded = np.asfortranarray(covariance, dtype=np.float32)
    rounded[0, 1] = np.nextafter(rounded[0, 1], 9)
    rounded.flags.writeable = False
    path = sice_path(rounded, GRID.tolist())
    assert rounded[0, 1] != rounded[1, 0]
    assert log_errors(path.precisions, sice_path(covariance, GRID).precisions).max() < 2e-3


def test_results_are_the_same_bits_on_any_thread_after_any_other_solve():
    covariances = [moments("walk", 20, channels) for channels in (47, 9, 48, 33)] * 3
    with ThreadPoolExecutor(3) as pool:
        paths = list(pool.map(lambda each: sice_path(each, GRID), covariances))
    for covariance, path in zip(covariances, paths, strict=True):
        assert np.array_equal(sice_path(covariance, GRID).precisions, path.precisions)


@pytest.mark.parametrize("dirt", [np.nan, 1e30])
def test_no_result_depends_on_uninitialised_scratch(monkeypatch, dirt):
    covariances = [moments("factors", 200, channels) for channels in (2, 15, 16, 17, 37, 80)]
    grid = [1, 0.3, 0.02, 1e-3]
    expected = [sice_path(each, grid).precisions for each in covariances]
    module = sys.modules[sice_path.__module__]
    scratch = module.scratch
    monkeypatch.setattr(module, "scratch", lambda *shape: np.full_like(scratch(*shape), dirt))
    for covariance, precisions in zip(covariances, expected, strict=True):
        assert np.array_equal(sice_path(covariance, grid).precisions, precisions)


def test_a_generic_processor_gives_the_same_answer(tmp_path):
    covariance = moments("walk", 20, 50)
    np.savez(tmp_path / "in.npz", covariance, GRID)
    script = (
        "import numpy, dasksice; from dasksice.numerics.spd import log_vectors;"
        "path = dasksice.sice_path(*numpy.load('in.npz').values()); assert path.converged.all();"
        "numpy.save('out.npy', log_vectors(path.precisions))"
    )
    generic = {**os.environ, "NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=generic, check=True)
    expected = vectorise(matrix_log(sice_path(covariance, GRID, tolerance=1e-7).precisions))
    errors = np.linalg.norm(np.load(tmp_path / "out.npy") - expected, axis=1)
    assert (errors <= 1e-3 * np.linalg.norm(expected, axis=1)).all()


def test_real_brain_series(data):
    for file in sorted(data.glob("cni-samples/*/timeseries_aal.csv"))[:2]:
        correlations = np.corrcoef(np.loadtxt(file, delimiter=","))
        path = sice_path(correlations, np.geomspace(0.8, 0.02, 10))
        assert path.converged.all()
        assert duality_gap(correlations, path.precisions[-1], 0.02) < 1


@pytest.mark.parametrize(
    ("covariance", "penalties", "message"),
    [
        (np.ones((2, 3)), 1, r"square matrix, but has shape \(2, 3\)"),
        (np.ones((0, 0)), 1, "square matrix"),
        ([1, 2], 1, "square matrix"),
        ([[1, 2], [3]], 1, "real numbers"),
        (np.eye(2) * 1j, 1, "real numbers"),
        ([[1, np.nan], [np.nan, 1]], 1, r"nan at \(0, 1\)"),
        ([[1, 0], [0, np.inf]], 1, r"inf at \(1, 1\)"),
        ([[1, 0.5], [0.2, 1]], 1, r"not symmetric: it has 0.2 at \(1, 0\)"),
        ([[1, 2], [2, 1]], 1, "smallest eigenvalue is -1"),
        ([[-1]], 2, "semi-definite"),
        (np.eye(2), [1, 0], "penalty 1 is 0.0"),
        (np.eye(2), [-1], "penalty 0 is -1.0"),
        (np.eye(2), [np.nan], "penalty 0 is nan"),
        (np.eye(2), [np.inf], "penalty 0 is inf"),
        (np.eye(2), [], "list of numbers"),
        (np.eye(2), [[1]], "list of numbers"),
        (np.eye(2), ["a"], "real numbers"),
    ],
)
def test_refuses_bad_input(covariance, penalties, message):
    with pytest.raises(InputError, match=message):
        sice_path(covariance, penalties)


@pytest.mark.parametrize("tolerance", [0, 1, np.nan])
def test_refuses_a_bad_tolerance(tolerance):
    with pytest.raises(InputError, match="tolerance"):
        sice_path(np.eye(2), 1, tolerance=tolerance)
