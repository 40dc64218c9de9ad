import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.linear_model import Lasso

from dasksice.numerics.coders import locality_codes, soft_codes, sparse_codes
from dasksice.numerics.dictionaries import unit_rows


def problem(seed, atoms=40, dimension=12, count=15, offset=0.0):
    random = np.random.default_rng(seed)
    rows = unit_rows(offset + random.standard_normal((atoms + count, dimension)))
    return rows[atoms:], rows[:atoms]


@pytest.mark.parametrize("penalty", [0.01, 0.1, 0.4])
def test_sparse_codes_agree_with_scikit_learn(penalty):
    vectors, atoms = problem(0)
    lasso = Lasso(penalty / 12, fit_intercept=False, positive=True, tol=1e-12, max_iter=100_000)
    expected = lasso.fit(atoms.T, vectors.T).coef_
    codes = sparse_codes(vectors @ atoms.T, atoms @ atoms.T, penalty)
    assert (expected > 0).sum() > len(vectors)
    np.testing.assert_allclose(codes, expected, atol=2e-4)


@given(
    seed=st.integers(0, 999),
    atoms=st.integers(1, 150),
    dimension=st.integers(1, 40),
    offset=st.sampled_from([0, 1, 5]),
    penalty=st.sampled_from([1e-4, 0.01, 0.3]),
)
def test_sparse_codes_are_optimal_with_coherent_repeated_and_zero_atoms(
    seed, atoms, dimension, offset, penalty
):
    vectors, dictionary = problem(seed, atoms, dimension, offset=offset)
    dictionary = np.vstack([dictionary, dictionary[:3], np.zeros(dimension)])
    codes = sparse_codes(vectors @ dictionary.T, dictionary @ dictionary.T, penalty)
    slopes = (vectors - codes @ dictionary) @ dictionary.T - penalty
    assert codes.min() >= 0
    assert slopes.max() < 1e-4
    np.testing.assert_allclose(slopes[codes > 0], 0, atol=1e-4)


def test_locality_codes_solve_the_constrained_least_squares():
    vectors, atoms = problem(1)
    atoms *= np.linspace(0.5, 1.5, len(atoms))[:, None]
    codes = locality_codes(vectors @ atoms.T, atoms @ atoms.T, np.ones(len(vectors)), 5)
    free = null_space(np.ones((1, 5)))
    for vector, code, distances in zip(vectors, codes, cdist(vectors, atoms), strict=True):
        near = distances.argsort()[:5]
        ridge = 1e-4 * np.square(distances[near]).sum()
        design = np.vstack([atoms[near].T, np.sqrt(ridge) * np.eye(5)])
        target = np.r_[vector, np.zeros(5)] - design.mean(axis=1)
        expected = np.zeros(len(atoms))
        expected[near] = 0.2 + free @ np.linalg.lstsq(design @ free, target)[0]
        np.testing.assert_allclose(code, expected, atol=1e-5)


def test_locality_codes_share_a_vector_among_atoms_that_coincide_with_it():
    for value in (0, 1):
        codes = locality_codes(np.full((1, 2), value), np.full((2, 2), value), np.full(1, value), 5)
        np.testing.assert_allclose(codes, 0.5)


@pytest.mark.parametrize("sigma", [0.001, 0.3])
def test_soft_codes_are_a_softmax_over_the_nearest_atoms(sigma):
    vectors, atoms = problem(2)
    atoms *= np.linspace(1, 3, len(atoms))[:, None]
    squares = cdist(vectors, atoms, "sqeuclidean")
    squares[squares > np.sort(squares)[:, 3:4]] = np.inf
    codes = soft_codes(vectors @ atoms.T, atoms @ atoms.T, sigma, 4)
    np.testing.assert_allclose(codes, softmax(-squares / (2 * sigma**2), axis=1), atol=1e-6)
