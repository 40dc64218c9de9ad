"""Results as tables, and tables as CSV files in which users' text stays text."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dasksice.pipeline.cohort import WINDOW_COLUMNS, is_windowed
from dasksice.pipeline.evaluation import Predictions
from dasksice.store import files
from dasksice.store.sequences import SequenceStore

# A spreadsheet would run such a cell as a formula. A signed number is only a number.
_FORMULA = re.compile(r"(?![+-]?\d+(\.\d*)?\Z)(\s*[=+\-@]|[\t\r\n])")


def score_table(
    store: SequenceStore,
    rows: np.ndarray,
    classes: np.ndarray,
    scores: np.ndarray,
    labels: Any = None,
    further: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """`id`, `label` if known, `predicted`, `further` columns, a window's place, the scores."""
    table = store.table.iloc[rows]
    columns = {
        "id": table["id"].to_numpy(),
        "label": labels,
        "predicted": classes[scores.argmax(axis=1)],
    }
    columns |= further or {}
    if is_windowed(store.table):
        columns |= {name: table[name].to_numpy() for name in WINDOW_COLUMNS}
    columns |= score_columns(classes, scores)
    return pd.DataFrame({name: values for name, values in columns.items() if values is not None})


def score_columns(classes: np.ndarray, scores: np.ndarray) -> dict[str, np.ndarray]:
    """Empty where a fold had not trained on the class."""
    finite = np.where(np.isfinite(scores), scores.astype(np.float64).round(6), np.nan)
    return {f"score_{name}": finite[:, n] for n, name in enumerate(classes.tolist())}


def is_score_table(url: str) -> bool:
    """Whether the file is an earlier output of ours, which can be made again."""
    start = bytearray(64)
    files.read_into(url, memoryview(start))
    return start.startswith((b"id,predicted,", b"id,label,predicted,", bytes(8)))


def prediction_table(predictions: Predictions) -> pd.DataFrame:
    cohort, rows = predictions.cohort, predictions.rows
    labels = np.array([*cohort.classes.tolist(), ""], object)[predictions.truth]
    column = cohort.group_column
    groups = cohort.store.table[column].to_numpy()[rows] if column else np.full(len(rows), "")
    further = {"group": groups, "fold": predictions.fold_names}
    return score_table(cohort.store, rows, cohort.classes, predictions.scores, labels, further)


def write_csv(url: str, table: pd.DataFrame) -> None:
    safe = table.copy()
    for name in table.select_dtypes(exclude="number"):
        safe[name] = table[name].astype(object).map(_as_text)
    safe = safe.rename(columns=_as_text)
    files.write_bytes(url, safe.to_csv(index=False, lineterminator="\r\n").encode())


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
