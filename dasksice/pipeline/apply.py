"""A saved model applied to new files or a store, as a table of predictions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dasksice.learning.model import Model
from dasksice.pipeline.cohort import encode, require_values
from dasksice.pipeline.controls import pooled
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.extract import sample_of
from dasksice.pipeline.ingest import open_input
from dasksice.pipeline.predict import range_warning, score_streaming
from dasksice.pipeline.tables import score_columns, score_table
from dasksice.store.models import load_model


def label_column(model: Model, data: Mapping[str, Any]) -> str:
    """The column of new input that would hold its labels."""
    return str(data.get("label") or model.origin.get("label", "label"))


def apply_model(
    engine: Engine,
    url: str,
    inputs: Sequence[str],
    data: Mapping[str, Any],
    pool: str | None,
    scratch: str,
    task_room: int,
) -> pd.DataFrame:
    """A row a sequence, or a value of the column `pool`. `data` changes how files are read."""
    model = load_model(url)
    store = open_input(inputs, model.origin, model.schema, scratch, engine, data)
    rows = np.arange(len(store))
    if pool is not None:
        groups, names = encode(store, pool, "pool")
        require_values(store, rows[groups < 0], pool, "pool")
    if warning := range_warning(model, sample_of(store, rows).read()):
        engine.progress.warn(warning)
    scores = score_streaming(engine, url, store, task_room)
    if pool is not None:
        means = pooled(scores, groups)[1]
        predicted = model.classes[means.argmax(axis=1)]
        columns = {"id": names, "predicted": predicted, "rows": np.bincount(groups)}
        return pd.DataFrame(columns | score_columns(model.classes, means))
    label = label_column(model, data)
    labels = store.table[label].to_numpy() if label in store.table else None
    return score_table(store, rows, model.classes, scores, labels)
