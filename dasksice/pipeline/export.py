"""A model's view of some data as plain Zarr arrays: descriptors, precisions and the kernel.

The driver creates each array, and every chunk is then written by one task.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement
from math import prod
from typing import Any, NamedTuple

import numpy as np
import zarr

from dasksice.descriptors.base import Fitted
from dasksice.descriptors.sice import Sice
from dasksice.errors import InputError, unknown
from dasksice.features.schema import Schema
from dasksice.learning.model import Model, Part
from dasksice.numerics.distances import Points
from dasksice.pipeline.connections import sice_within
from dasksice.pipeline.extract import BLOCK_BYTES, BLOCK_ROWS, Extraction
from dasksice.pipeline.ingest.columns import texts
from dasksice.pipeline.outputs import RESOLVED_JOB
from dasksice.pipeline.sizing import Shape, block_rows
from dasksice.pipeline.vectors import Source, Stack, Vectors, cut
from dasksice.pipeline.workspace import Workspace
from dasksice.settings.job import JobFile
from dasksice.store import files
from dasksice.store.blocks import Block
from dasksice.store.inspection import EXPORT_FORMAT
from dasksice.store.parts import Rows, sizes
from dasksice.store.sequences import SequenceStore

FORMAT_VERSION = 1
CONTENTS = ("descriptors", "precisions", "kernel")
MOST_KERNEL_ROWS = 50_000  # 10 GB.

# The shape of each array, by its path in the group.
Shapes = dict[str, tuple[int, ...]]


class _Side(NamedTuple):
    """Some rows of the kernel: their place, their vectors for each part, and their confounds."""

    span: slice
    vectors: Sequence[Block]
    design: np.ndarray


def choose_contents(model: Model, only: Collection[str]) -> Collection[str]:
    """Those asked for, or else all that the model has."""
    if strangers := [name for name in only if name not in CONTENTS]:
        raise InputError(f"only: {unknown('content', strangers[0], CONTENTS)}")
    has_sice = any(sice_within(part.descriptor) for part in model.parts)
    if "precisions" in only and not has_sice:
        raise InputError("the model has no precisions: no sice descriptor has weight in it")
    return only or CONTENTS


def job_to_export(model: str, inputs: Sequence[str]) -> JobFile | None:
    """The job file among `inputs`; with no inputs, that of the run which saved the `model`."""
    if inputs:
        is_job = len(inputs) == 1 and inputs[0].lower().endswith(".toml")
        return JobFile.read(inputs[0]) if is_job else None
    resolved = f"{model.rpartition('/')[0]}/{RESOLVED_JOB}"
    if not files.exists(resolved):
        raise InputError(f"{model} is not in the folder of a run; name a job, a store or files")
    return JobFile.read(files.read_json(resolved)["job"])


def check_target(url: str, overwrite: bool) -> None:
    """Only an earlier export is ever replaced, and only when that is asked for."""
    if files.read_group(url, EXPORT_FORMAT) is None:
        if files.children(url):
            raise InputError(f"{url} exists and is not an export; choose another place")
    elif not overwrite:
        raise InputError(f"{url} already holds an export; ask to overwrite it")


def write_export(
    space: Workspace,
    model: Model,
    store: SequenceStore,
    label: str,
    contents: Collection[str],
    url: str,
) -> Shapes:
    """Replace whatever is at `url`. The attribute `complete` turns true with the last write."""
    if store.schema != model.schema:
        raise InputError("the job's data have other channels or another skeleton than the model")
    if "kernel" in contents and len(store) > MOST_KERNEL_ROWS:
        raise InputError(
            f"a kernel is exported for at most {MOST_KERNEL_ROWS:,} rows, not {len(store):,}; "
            "ask only for descriptors or precisions, or choose rows with data.where"
        )
    design = model.confounds.design(store.table) if "kernel" in contents else None
    sources = [Source(Extraction(space, store, p.descriptor, p.fitted)) for p in model.parts]
    header = {"format": EXPORT_FORMAT, "version": FORMAT_VERSION}

    def arrays() -> Iterator[zarr.Array]:
        group = zarr.create_group(url, attributes=header | {"complete": False})
        for name, column in (("id", "id"), ("label", label)):
            if column in store.table:
                values = np.array(texts(store.table[column]).tolist(), np.dtypes.StringDType())
                yield group.create_array(name, data=values, dimension_names=["row"])
        for number, (part, source) in enumerate(zip(model.parts, sources, strict=True)):
            name = f"{number}-{part.descriptor.kind}"
            if "descriptors" in contents:
                yield _descriptors(group, f"descriptors/{name}", source, part)
            if "precisions" in contents and (sice := sice_within(part.descriptor)):
                yield _precisions(group, f"precisions/{name}", source.extraction, sice)
        if design is not None:
            yield _kernel(group, model.parts, sources, design)
        group.attrs["complete"] = True

    def write() -> Shapes:
        files.remove(url)
        return {array.path: array.shape for array in arrays()}

    return space.repairing(write)


def _create(
    group: zarr.Group,
    path: str,
    axes: dict[str, int],
    chunks: tuple[int, ...],
    **attributes: Any,
) -> zarr.Array:
    """A chunk that is never written reads as NaN, not as zero."""
    return group.create_array(
        path,
        shape=tuple(axes.values()),
        chunks=chunks,
        dtype=np.float32,
        fill_value=np.nan,
        dimension_names=list(axes),
        attributes=attributes,
    )


def _whole_rows(store: SequenceStore, *row: int) -> tuple[int, ...]:
    """Chunks of as many rows as a task can hold, beside the sequences that they come from."""
    affordable = BLOCK_BYTES // (4 * (prod(row) + sizes(store.entries).mean()))
    return int(np.clip(affordable, 1, min(BLOCK_ROWS, len(store)))), *row


def _runs(array: zarr.Array) -> list[np.ndarray]:
    return cut(np.arange(array.shape[0]), array.chunks[0])


def _span(run: np.ndarray) -> slice:
    return slice(int(run[0]), int(run[-1]) + 1)


def _descriptors(group: zarr.Group, path: str, source: Source, part: Part) -> zarr.Array:
    store, (levels, length) = source.extraction.store, source.extraction.shape
    array = _create(
        group,
        path,
        {"row": len(store), "level": levels, "entry": length},
        _whole_rows(store, levels, length),
        settings=part.descriptor.model_dump(mode="json", exclude_none=True),
        levels=part.descriptor.level_names(),
        weights=part.kernel.weights.tolist(),
        gamma=part.kernel.base.gamma,
    )
    runs = _runs(array)
    work = list(zip(map(_span, runs), source.vectors(runs, source.levels), strict=True))
    source.space.engine.map("export-descriptors", partial(_write_vectors, array), work)
    return array


def _write_vectors(array: zarr.Array, work: tuple[slice, Vectors]) -> None:
    span, vectors = work
    array[span] = np.asarray(vectors).swapaxes(0, 1)


def _precisions(group: zarr.Group, path: str, extraction: Extraction, sice: Sice) -> zarr.Array:
    store = extraction.store
    names = sice.feature_names(store.schema)
    axes = {"row": len(store), "level": len(sice.grid), "from": len(names), "to": len(names)}
    chunks = _whole_rows(store, len(sice.grid), len(names), len(names))
    array = _create(group, path, axes, chunks, features=names, penalties=list(sice.grid))
    task = partial(_write_precisions, array, sice, store.schema, extraction.fitted)
    work = [(_span(run), store.rows(run)) for run in _runs(array)]
    extraction.space.engine.map("export-precisions", task, work)
    return array


def _write_precisions(
    array: zarr.Array, sice: Sice, schema: Schema, fitted: Fitted, work: tuple[slice, Rows]
) -> None:
    (span, rows), fitted = work, dict(fitted)
    array[span] = np.array([sice.precisions(one, schema, fitted) for one in rows.read()], "f4")


def _kernel(
    group: zarr.Group, parts: Sequence[Part], sources: Sequence[Source], design: np.ndarray
) -> zarr.Array:
    space, count = sources[0].space, len(design)
    terms = [(source, part.kernel.levels) for source, part in zip(sources, parts, strict=True)]
    shapes = [Shape(len(levels), source.extraction.shape[1]) for source, levels in terms]
    size = min(block_rows(shapes, count, space.capacity.task_room), count)
    array = _create(group, "kernel", {"row": count, "column": count}, (size, size))
    runs = _runs(array)
    stacks = [Stack.of(source, runs, levels).build() for source, levels in terms]
    sides = [
        _Side(_span(run), blocks, design[run]) for run, *blocks in zip(runs, *stacks, strict=True)
    ]
    task = partial(_write_tile, array, [replace(part, support=()) for part in parts])
    space.engine.map("export-kernel", task, list(combinations_with_replacement(sides, 2)))
    return array


def _write_tile(array: zarr.Array, parts: Sequence[Part], sides: tuple[_Side, _Side]) -> None:
    def share(number: int, part: Part) -> np.ndarray:
        left, right = (
            np.asarray(part.without_confounds(side.vectors[number], side.design)) for side in sides
        )
        return _positive_share(part, left, right)

    tile = np.sum([share(number, part) for number, part in enumerate(parts)], axis=0)
    rows, columns = (side.span for side in sides)
    if rows == columns:
        array[rows, rows] = (tile + tile.T) / 2
    else:
        array[rows, columns], array[columns, rows] = tile, tile.T


def _positive_share(part: Part, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Training's linear kernel, 1 - gamma D, is indefinite; 2 gamma x.y gives the same SVM."""
    kernel = part.kernel
    if kernel.base.shape == "gaussian":
        return kernel.between(left, Points.of(right))
    weights = 2 * kernel.base.gamma * kernel.weights[np.ix_(kernel.levels, kernel.levels)]
    return np.tensordot(np.tensordot(weights, left, 1), right, axes=([0, 2], [0, 2]))
