"""Parquet files, through PyArrow."""

from pathlib import Path
from typing import Any

import numpy as np

from dasksice.errors import InputError, require
from dasksice.readers.arrays import opened_as
from dasksice.readers.limits import MAX_VALUES, check_count


def is_parquet(path: Path) -> bool:
    return path.name.lower().endswith((".parquet", ".pq"))


def columns(path: Path) -> dict[str, Any]:
    """The file's columns as Arrow arrays."""
    library = require("pyarrow.parquet", "parquet")
    with opened_as("Parquet", path), library.ParquetFile(path) as file:
        check_count(path, file.metadata.num_rows * file.metadata.num_columns, "values", MAX_VALUES)
        table = file.read(use_threads=False)
        table.validate(full=True)
        names = [name.strip() for name in table.column_names]
    if not len(table) or len(set(names)) < len(names):
        raise InputError(f"{path}: expected rows, and a different name for each column")
    if nested := [field.name for field in table.schema if field.type.num_fields]:
        raise InputError(f"{path}: the column {nested[0]!r} holds lists; give each frame a row")
    return dict(zip(names, table.columns, strict=True))


def holds_numbers(column: Any) -> bool:
    from pyarrow import types

    return any(
        test(column.type) for test in (types.is_integer, types.is_floating, types.is_decimal)
    )


def numbers(column: Any) -> np.ndarray:
    """A column of numbers as floats, with NaN for null."""
    return column.cast("float64", safe=False).to_numpy()


def seconds(column: Any) -> np.ndarray | None:
    """A column of time stamps or durations in seconds; None for any other."""
    unit = getattr(column.type, "unit", None)
    if unit is None or column.type.bit_width != 64:
        return None
    return numbers(column.cast("int64")) / {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[unit]


def texts(column: Any) -> np.ndarray:
    """Any column as text, with "" for null."""
    coded = column.combine_chunks().cast("string").fill_null("").dictionary_encode()
    words = ["" if word == "nan" else word.strip() for word in coded.dictionary.to_pylist()]
    return np.array(words, object)[coded.indices.to_numpy()]
