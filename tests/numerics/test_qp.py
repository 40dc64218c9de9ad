import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from dasksice.numerics.qp import solve_qp


def problem(seed, size, sphere):
    random = np.random.default_rng(seed)
    points = random.normal(size=(size, 3))
    kernel = np.exp(-0.3 * np.square(points[:, None] - points).sum(-1)).astype(np.float32)
    ridge = np.full(size, 10.0 ** random.integers(-2, 1))
    if sphere:
        return kernel, ridge, (kernel.diagonal() + ridge) / 2, np.ones(size), 1.0
    signs = np.where(points[:, 0] >= np.median(points[:, 0]), 1.0, -1.0)
    return kernel, ridge, signs, signs, 0.0


@given(st.integers(0, 999), st.integers(2, 25), st.booleans())
def test_both_programmes_agree_with_slsqp(seed, size, sphere):
    kernel, ridge, linear, signs, total = problem(seed, size, sphere)
    hessian = kernel + np.diag(ridge)
    reference = minimize(
        lambda u: u @ hessian @ u / 2 - linear @ u,
        np.full(size, total / size),
        jac=lambda u: hessian @ u - linear,
        method="SLSQP",
        bounds=[(0, None) if sign > 0 else (None, 0) for sign in signs],
        constraints={"type": "eq", "fun": lambda u: u.sum() - total},
        options={"ftol": 1e-14, "maxiter": 1000},
    ).x
    free = np.zeros(size, bool)
    solution, _ = solve_qp(kernel, ridge, np.arange(size), linear, signs, total, free)
    np.testing.assert_allclose(solution, reference, atol=1e-4 * np.abs(reference).max())


@pytest.mark.parametrize("sphere", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_a_large_programme_is_optimal_from_any_start(seed, sphere):
    kernel, ridge, linear, signs, total = problem(seed, 400, sphere)
    free = np.random.default_rng(seed).random(400) < seed / 5
    solution, multiplier = solve_qp(kernel, ridge, np.arange(400), linear, signs, total, free)
    slack = signs * (kernel @ solution + ridge * solution - linear - multiplier)
    assert solution.sum() == pytest.approx(total, abs=1e-8)
    assert (signs * solution >= 0).all()
    assert slack.min() > -1e-5
    assert np.abs(slack[solution != 0]).max() < 1e-5
