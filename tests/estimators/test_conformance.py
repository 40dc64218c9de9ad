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
FLOAT32_KERNEL = dict.fromkeys(
    ["check_methods_subset_invariance", "check_methods_sample_order_invariance"],
    "float32 products hold to 1e-5, not 1e-7; tested apart",
)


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
    expected_failed_checks=lambda one: (
        NOT_FOR_SEQUENCES | (FLOAT32_KERNEL if is_classifier(one) else {})
    ),
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
