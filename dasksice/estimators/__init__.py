"""The scikit-learn interface: thin callers of the pipeline that start no processes."""

from dasksice.estimators.classifier import SequenceClassifier

__all__ = ["SequenceClassifier"]
