import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from dasksice.numerics.small_eigh import eigenvectors, map_eigenvalues


def with_spectrum(values):
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(len(values),) * 2))[0]
    return (basis * values) @ basis.T


def awkward_matrices(size):
    steps = np.arange(size, dtype=np.float64)
    neighbours = np.eye(size, k=1) + np.eye(size, k=-1)
    halves = np.equal.outer(steps < size / 2, steps < size / 2)
    return np.array(
        [
            np.zeros((size, size)),
            np.ones((size, size)),
            np.eye(size),
            np.eye(size)[::-1],
            np.diag(steps),
            neighbours,
            np.diag(np.abs(steps - size // 2)) + neighbours,  # Wilkinson's close pairs
            with_spectrum(10.0**-steps),
            with_spectrum(steps % 2),
            with_spectrum(steps - 3) * halves,
            with_spectrum(steps + 1) * 1e150,
            with_spectrum(steps + 1) * 1e-150,
        ]
    )


@pytest.mark.parametrize("size", [1, 2, 3, 6, 21, 64, 65])
def test_awkward_matrices_are_diagonalised_side_by_side(size):
    stack = awkward_matrices(size)
    for matrix, rows in zip(stack, eigenvectors(stack), strict=True):
        assert_allclose(rows @ rows.T, np.eye(size), atol=1e-13)
        turned, tolerance = rows @ matrix @ rows.T, 1e-13 * size * np.abs(matrix).max()
        assert_allclose(turned, np.diag(turned.diagonal()), rtol=0, atol=tolerance)


@given(st.integers(1, 20), st.integers(1, 30))
def test_cubing_the_eigenvalues_cubes_the_matrices(count, size):
    stack = np.random.default_rng(count).normal(size=(count, size, size))
    stack = stack + stack.swapaxes(1, 2)
    cubes = map_eigenvalues(stack, lambda values: values**3)
    assert_allclose(cubes, stack @ stack @ stack, atol=1e-10)


def test_a_nan_stays_in_its_own_matrix():
    stack = np.array([with_spectrum(np.arange(5.0))] * 8)
    stack[3, 2, 1] = np.nan
    results = map_eigenvalues(stack, lambda values: values)
    assert np.isnan(results[3]).any()
    assert_allclose(np.delete(results, 3, 0), np.delete(stack, 3, 0), atol=1e-13)
