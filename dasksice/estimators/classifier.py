"""The whole job as a scikit-learn classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from dasksice.errors import InputError
from dasksice.estimators.base import SequenceEstimator, is_store, on_threads
from dasksice.learning.model import Model
from dasksice.learning.validation import probabilities
from dasksice.pipeline.cohort import Cohort
from dasksice.pipeline.extract import SAMPLE_ROWS, sample_of
from dasksice.pipeline.ingest import conform
from dasksice.pipeline.predict import range_warning, score_streaming
from dasksice.pipeline.progress import Progress
from dasksice.pipeline.protocols import outer_folds
from dasksice.pipeline.study import Study
from dasksice.pipeline.training import Trainer
from dasksice.settings.job import Method
from dasksice.settings.model import ModelSettings
from dasksice.store import files
from dasksice.store.models import load_model, save_model
from dasksice.store.sequences import SequenceStore

if TYPE_CHECKING:
    from distributed import Client

_BATCH_ROWS = 128


class SequenceClassifier(ClassifierMixin, SequenceEstimator):
    """Descriptors at many levels, radius-margin weights on the levels, and one-vs-one SVMs.

    descriptors: kinds such as "sice", tables such as {"kind": "sice", "levels": 5}, or a list of
        them to fuse. None is the default recipe.
    skeleton: None, a layout's name, or a table that describes your own.
    weights ... size: the keys of a job's [model] table; None leaves a key at its default.
    channels_first: sequences are (channels, frames), as in aeon.
    images: the items are (height, width, channels) images.
    client: a `distributed.Client` to run on, in place of this process's threads.
    cache: a folder or URL that keeps finished work for later fits. Workers on other machines
        must be able to see it.

    After `fit` it has `classes_`; `weights_`, an array for each descriptor with each level's share;
    `width_` and `C_`; and `training_`, the record that a run puts in metrics.json.
    """

    def __init__(
        self,
        descriptors: Any = None,
        *,
        skeleton: Any = None,
        weights: str = "beta",
        width: float | Sequence[float] | None = None,
        C: float | Sequence[float] | None = None,
        level: int | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        mirror: bool | None = None,
        whiten: bool | None = None,
        folds: int | None = None,
        seed: int | None = None,
        learner: str | None = None,
        sample: int | None = None,
        size: int | str | None = None,
        channels_first: bool = False,
        images: bool = False,
        client: "Client | None" = None,
        cache: files.Location | None = None,
    ) -> None:
        self.descriptors, self.skeleton, self.weights = descriptors, skeleton, weights
        self.width, self.C, self.level, self.class_weight = width, C, level, class_weight
        self.mirror, self.whiten, self.folds, self.seed = mirror, whiten, folds, seed
        self.learner, self.sample, self.size = learner, sample, size
        self.channels_first, self.images = channels_first, images
        self.client, self.cache = client, cache

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """No fold of the inner cross-validation splits one of the `groups`.

        With a store, `y` and `groups` may name its columns, and default as they do in a job.
        """
        given = {key: value for key, value in vars(self).items() if value is not None}
        model = {key: _plain(given[key]) for key in ModelSettings.model_fields if key in given}
        method = Method.parse({"descriptor": given.get("descriptors", ()), "model": model})
        with self._workspace() as (space, scratch):
            store = self._training_store(X, space, scratch)
            cohort = _cohort(
                store, "label" if y is None and is_store(X) else y, groups, space.engine.progress
            )
            study = Study(cohort, method.descriptor, method.model)
            (fold,) = outer_folds(None, cohort)
            trained = space.repairing(
                lambda: load_model(Trainer(space, study, fold.train).model()).in_memory()
            )
        return self._adopt(replace(trained, classes=cohort.classes))

    def decision_function(self, X: Any) -> np.ndarray:
        """Each class's margin in its worst duel; with two classes, just that of the second."""
        scores = self._scores(X)
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities calibrated on held-out training rows. The largest is the prediction."""
        return probabilities(self._scores(X), self.model_.temperature)

    def save(self, location: files.Location) -> None:
        """Write the model that `load` and `dasksice predict` read."""
        check_is_fitted(self)
        save_model(self.model_, location)

    @classmethod
    def load(cls, location: files.Location, **settings: Any) -> Self:
        """From a saved model, or a run's folder. `settings` are such as `client`."""
        model = load_model(location).in_memory()
        training = model.training
        trained_with = {
            "descriptors": [descriptor["settings"] for descriptor in training["descriptors"]],
            "skeleton": model.schema.skeleton,
            "images": model.schema.kind == "image",
            "weights": training["weighting"],
            **{key: training[key] for key in ("width", "C", "mirror", "whiten")},
        }
        return cls(**trained_with | settings)._adopt(model)

    def _adopt(self, model: Model) -> Self:
        self.model_, self.classes_, self.training_ = model, model.classes, model.training
        self.weights_ = [np.array(one["weights"]) for one in model.training["descriptors"]]
        self.width_, self.C_ = model.training["width"], model.training["C"]
        return self

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        model = self.model_
        if self.client is None and not is_store(X):
            if model.confounds.terms:
                raise InputError("this model removes confounds; give it a store with their columns")
            sequences = conform(self._arrays(X), model.schema)
            scores = on_threads(model.scores, sequences, _BATCH_ROWS)
            sample = sequences[:: 1 + len(sequences) // SAMPLE_ROWS]
        else:
            with self._workspace() as (space, scratch):
                store = self._new_store(X, model.schema, model.origin, space, scratch)
                self.save(f"{scratch}/model")
                scores = score_streaming(
                    space.engine, f"{scratch}/model", store, space.capacity.task_room
                )
                sample = sample_of(store, np.arange(len(store))).read()
        if warning := range_warning(model, sample):
            Progress().warn(warning)
        return scores


def _plain(setting: Any) -> Any:
    """As a job file would give it: no NumPy values, and only text for keys."""
    if isinstance(setting, Mapping):
        return {str(key): value for key, value in setting.items()}
    return setting.tolist() if isinstance(setting, np.ndarray | np.generic) else setting


def _cohort(store: SequenceStore, y: Any, groups: Any, progress: Progress) -> Cohort:
    if y is None:
        raise InputError("SequenceClassifier requires y to be passed, but the target y is None")
    classes, columns = None, {}
    if not isinstance(y, str):
        y = column_or_1d(y, warn=True)
        if pd.isna(y).any():
            raise InputError(f"y contains NaN or None, first at row {pd.isna(y).argmax()}")
        check_classification_targets(y)
        classes, columns["label"] = np.unique(y, return_inverse=True)
        if len(classes) == 1:
            raise InputError(f"training needs two classes, and y has one class: {classes.item()!r}")
    if not isinstance(groups, str | bool | None):
        columns["group"] = column_or_1d(groups)
    for name, values in columns.items():
        if len(values) != len(store):
            raise InputError(f"there are {len(values):,} {name}s for {len(store):,} sequences")
    store = replace(store, table=store.table.assign(**columns))
    label, group = y if classes is None else "label", "group" if "group" in columns else groups
    cohort = Cohort.of(store, label, group, progress)
    return cohort if classes is None else replace(cohort, classes=classes)
