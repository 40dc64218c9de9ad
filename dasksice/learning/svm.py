"""The final classifier: scikit-learn's SVC with a hard margin on K + I/C, which is the L2 loss."""

import numpy as np

from dasksice.learning.machine import Machine
from dasksice.learning.problem import Problem, too_costly
from dasksice.learning.whitening import Whitening

_HARD_MARGIN = 1e12
_TOLERANCE = 1e-5
# Where rounding has made the kernel indefinite, a hard margin has no optimum to stop at.
_MOST_STEPS = 20_000_000


def train_svms(kernel: np.ndarray, problem: Problem, cost: float) -> Machine:
    """Fit an SVM for every pair of classes."""
    if problem.whiten_on is None:
        return _fit(kernel, problem, cost)
    whitening = Whitening.learn(kernel, problem.labels, problem.whiten_on)
    return whitening.absorbed(_fit(whitening.whitened(kernel), problem, cost))


def _fit(kernel: np.ndarray, problem: Problem, cost: float) -> Machine:
    from sklearn.svm import SVC  # A second to import, which most workers never need.

    ridged = kernel.astype(np.float64)
    ridged[np.diag_indices_from(ridged)] += problem.ridge(cost)
    solver = SVC(kernel="precomputed", C=_HARD_MARGIN, tol=_TOLERANCE, max_iter=_MOST_STEPS)
    if (fitted := solver.fit(ridged, problem.labels)).fit_status_:
        raise too_costly(cost)

    classes = problem.classes
    # libsvm lists a support vector's rivals in order, leaving out its own class.
    slots = np.arange(classes - 1)[:, None]
    rivals = slots + (slots >= problem.labels[fitted.support_])
    duals = np.zeros((len(kernel), classes))
    duals[fitted.support_, rivals] = np.abs(fitted.dual_coef_)
    intercepts = np.zeros((classes, classes))
    # With two classes scikit-learn reports the second one's margin; with more, the first's.
    intercepts[np.triu_indices(classes, 1)] = fitted.intercept_ * (-1 if classes == 2 else 1)
    return Machine(problem.labels, duals, intercepts - intercepts.T)
