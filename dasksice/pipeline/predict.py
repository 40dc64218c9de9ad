"""Scoring rows with a saved model. Tasks carry its location, and read its support in blocks."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from dasksice.errors import some
from dasksice.learning.model import Model
from dasksice.learning.ranges import foreign_channels
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.extract import Extraction
from dasksice.pipeline.sizing import Shape, block_rows
from dasksice.pipeline.vectors import Source, Vectors, cut
from dasksice.pipeline.workspace import Workspace
from dasksice.store.blocks import Block
from dasksice.store.models import load_model, read_header
from dasksice.store.parts import Rows
from dasksice.store.sequences import SequenceStore

# A model's location and the seal of what was there, so that a worker never uses an older one.
_Pinned = tuple[str, str]


def score_streaming(engine: Engine, url: str, store: SequenceStore, task_room: int) -> np.ndarray:
    """(rows, classes) scores of a whole store. Each task makes its descriptors and drops them."""
    pinned = _pin(url)
    model = _load(*pinned)
    design = model.confounds.design(store.table)
    runs = cut(np.arange(len(store)), _block_rows(model, len(store), task_room))
    with engine.timed("predict"):
        work = [(store.rows(run), design[run]) for run in runs]
        return np.vstack(engine.map("predict", partial(_describe_and_score, pinned), work))


def score_cached(space: Workspace, url: str, store: SequenceStore, rows: np.ndarray) -> np.ndarray:
    """The same for some rows, keeping their descriptors and scores in the cache."""
    pinned = _pin(url)
    model = _load(*pinned)
    design = model.confounds.design(store.table)
    family = space.cache.family("scores", "blocks", pinned[1])
    runs = cut(rows, _block_rows(model, len(rows), space.capacity.task_room))
    work = [(run, family.block(store.checksums[run], design[run])) for run in runs]
    with space.engine.timed("predict"):
        absent = space.unfinished(work, lambda item: item[1:])
        by_part = [
            Source(Extraction(space, store, part.descriptor, part.fitted)).vectors(
                [run for run, _ in absent], part.kernel.levels
            )
            for part in model.parts
        ]
        tasks = [
            (vectors, design[run], target)
            for (run, target), *vectors in zip(absent, *by_part, strict=True)
        ]
        space.engine.map("predict", partial(_score, pinned), tasks)
        return np.vstack([target.read() for _, target in work])


def range_warning(model: Model, sample: Sequence[np.ndarray]) -> str | None:
    """Names the channels of new input that look unlike any that the model was trained on."""
    if model.schema.kind != "series":
        return None
    names = [model.schema.channels[n] for n in foreign_channels(sample, model.ranges)]
    message = (
        f"These channels lie far outside their training range; check their units: {some(names)}"
    )
    return message if names else None


def _block_rows(model: Model, rows: int, task_room: int) -> int:
    lengths = (part.descriptor.shape(model.schema)[1] for part in model.parts)
    shapes = [
        Shape(len(part.kernel.levels), n) for part, n in zip(model.parts, lengths, strict=True)
    ]
    # A task also holds its rows' kernel against the support.
    row_bytes = 16 * model.training["support"]
    return max(
        1, min(block_rows(shapes, rows, task_room), task_room // (4 * row_bytes), -(-rows // 2))
    )


def _pin(url: str) -> _Pinned:
    return url, (read_header(url) or {}).get("seal", "")


@lru_cache(maxsize=1)
def _load(url: str, seal: str) -> Model:
    return load_model(url)


def _describe_and_score(pinned: _Pinned, work: tuple[Rows, np.ndarray]) -> np.ndarray:
    rows, design = work
    return _load(*pinned).scores(rows.read(), design)


def _score(pinned: _Pinned, work: tuple[Sequence[Vectors], np.ndarray, Block]) -> None:
    vectors, design, target = work
    if not target.is_finished():
        target.write(_load(*pinned).scores_of(vectors, design))
