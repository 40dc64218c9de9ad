"""A transformer for each descriptor: `SiceTransformer`, `KernelMatrixTransformer` and so on."""

from collections.abc import Sequence
from functools import partial
from inspect import Parameter, Signature
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from dasksice.descriptors import DESCRIPTORS, Descriptor, Fitted
from dasksice.estimators.base import SequenceEstimator, is_store, on_threads
from dasksice.features.schema import Schema
from dasksice.pipeline.extract import Extraction, learn
from dasksice.pipeline.ingest import conform
from dasksice.pipeline.vectors import Source
from dasksice.pipeline.workspace import Workspace
from dasksice.store.sequences import SequenceStore

_SHARED = {
    "skeleton": None,
    "channels_first": False,
    "images": False,
    "client": None,
    "cache": None,
}
_BATCH_ROWS = 16


class DescriptorTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, SequenceEstimator):
    """Sequences to float32 (rows, levels x length) vectors, the levels one after another.

    It takes the descriptor's settings, where None keeps the default, and `skeleton`,
    `channels_first`, `images`, `client` and `cache` as `SequenceClassifier` does.
    """

    _descriptor_class: ClassVar[type[Descriptor]]

    def fit(self, X: Any, y: Any = None) -> Self:
        fields = self._descriptor_class.model_fields
        settings = {key: value for key, value in vars(self).items() if key in fields}
        descriptor = self._descriptor_class.parse(
            {k: v for k, v in settings.items() if v is not None}
        )
        with self._workspace() as (space, scratch):
            store = self._training_store(X, space, scratch)
            self.shape_ = descriptor.shape(store.schema)
            rows = np.arange(len(store))
            self.fitted_ = space.repairing(lambda: dict(learn(space, store, descriptor, rows)))
        self.descriptor_, self.schema_ = descriptor, store.schema
        self._n_features_out = self.shape_[0] * self.shape_[1]
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        if self.client is None and self.cache is None and not is_store(X):
            task = partial(_describe, self.descriptor_, self.schema_, self.fitted_)
            return on_threads(task, conform(self._arrays(X), self.schema_), _BATCH_ROWS)
        with self._workspace() as (space, scratch):
            store = self._new_store(X, self.schema_, {}, space, scratch)
            return space.repairing(lambda: self._extracted(space, store))

    def _extracted(self, space: Workspace, store: SequenceStore) -> np.ndarray:
        source = Source(Extraction(space, store, self.descriptor_, self.fitted_))
        (vectors,) = source.vectors([np.arange(len(store))], source.levels)
        return np.asarray(vectors).swapaxes(0, 1).reshape(len(store), -1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _describe(
    descriptor: Descriptor, schema: Schema, fitted: Fitted, sequences: Sequence[np.ndarray]
) -> np.ndarray:
    return np.array(
        [descriptor.transform(one, schema, fitted).vectors.ravel() for one in sequences]
    )


def _transformer_of(descriptor: type[Descriptor]) -> type[DescriptorTransformer]:
    """scikit-learn finds an estimator's settings in the signature of its `__init__`."""
    defaults = {
        key: None for key in descriptor.model_fields if key not in ("kind", "kernel")
    } | _SHARED
    keywords = [Parameter(key, Parameter.KEYWORD_ONLY, default=v) for key, v in defaults.items()]
    signature = Signature([Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *keywords])

    def __init__(self: DescriptorTransformer, **settings: Any) -> None:
        signature.bind(self, **settings)
        self.__dict__.update(defaults | settings)

    vars(__init__)["__signature__"] = signature
    members = {
        "__init__": __init__,
        "__module__": __name__,
        "__doc__": f"{descriptor.__doc__}\n\n{DescriptorTransformer.__doc__}",
        "_descriptor_class": descriptor,
    }
    return type(f"{descriptor.__name__}Transformer", (DescriptorTransformer,), members)


TRANSFORMERS = {kind: _transformer_of(descriptor) for kind, descriptor in DESCRIPTORS.items()}
globals().update({transformer.__name__: transformer for transformer in TRANSFORMERS.values()})
