"""scikit-learn's checks only make 2-D tables, so each row is handed on as a short sequence."""

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from dasksice import CovarianceTransformer, SequenceClassifier

NOT_FOR_SEQUENCES = {
    "check_n_features_in": "sequences differ in length",
    "check_n_features_in_after_fitting": "sequences differ in length",
    "check_estimators_empty_data_messages": "the ValueError speaks of channels, not features",
    "check_dtype_object": "a cell that is no number is a ValueError, like all bad input",
}
FLOAT32_TOLERANCE = 1e-4


class OnTables:
    def _arrays(self, X):
        table = X if issparse(X) else np.asarray(X)
        is_table = not issparse(X) and table.ndim == 2
        return super()._arrays(np.repeat(table[:, None], 3, axis=1) if is_table else table)

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags


class Classifier(OnTables, SequenceClassifier):
    pass


class Transformer(OnTables, CovarianceTransformer):
    pass


@parametrize_with_checks(
    [Classifier({"kind": "covariance", "levels": 2}, width=1, C=10), Transformer(levels=2)],
    expected_failed_checks=lambda _: NOT_FOR_SEQUENCES,
    xfail_strict=True,
)
def test_scikit_learns_checks(estimator, check, monkeypatch):
    if is_classifier(estimator) and check.func.__name__.endswith("_invariance"):
        # These regroup the rows, and a float32 product rounds by its shape.
        def is_close(actual, desired, **_):
            np.testing.assert_allclose(actual, desired, atol=FLOAT32_TOLERANCE)

        for name in ("assert_allclose", "assert_allclose_dense_sparse"):
            monkeypatch.setattr(f"sklearn.utils.estimator_checks.{name}", is_close)
    check(estimator)
