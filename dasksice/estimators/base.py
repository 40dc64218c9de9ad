"""What the classifier and the transformers share: their input, and where their tasks run."""

import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone

from dasksice.errors import InputError
from dasksice.features.schema import Schema
from dasksice.features.skeletons import resolve_skeleton
from dasksice.pipeline import cluster
from dasksice.pipeline.blas import one_blas_thread
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.ingest import conform, open_data, open_input, write_store
from dasksice.pipeline.threads import driver_threads
from dasksice.pipeline.workspace import Workspace
from dasksice.settings.data import Data
from dasksice.store import files
from dasksice.store.sequences import SequenceStore

if TYPE_CHECKING:
    from distributed import Client

# In seconds a sequence. Quicker work is mostly Python's, and threads would only fight for its lock.
_WORTH_A_THREAD = 5e-4


class SequenceEstimator(BaseEstimator):
    """X is a list of arrays of any lengths, an array of them, a store, or a store's location."""

    skeleton: Any
    channels_first: bool
    images: bool
    client: "Client | None"
    cache: files.Location | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_clone__(self) -> Self:
        """A connection cannot be copied, so clones share the client."""
        settings = self.get_params(deep=False)
        client = settings.pop("client")
        twin = type(self)(**clone(settings, safe=False), client=client)
        for name in ("_metadata_request", "_sklearn_output_config"):
            if name in vars(self):
                setattr(twin, name, clone(getattr(self, name), safe=False))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"client": None}

    @contextmanager
    def _workspace(self) -> Iterator[tuple[Workspace, str]]:
        """The `cache`, or a temporary one, and a folder for the input that lasts as long."""
        kept = None if self.cache is None else files.absolute(self.cache)
        with ExitStack() as stack:
            scratch = stack.enter_context(files.scratch(kept))
            capacity = cluster.capacity(None, self.client)
            cache = kept or f"{scratch}/cache"
            space = stack.enter_context(Workspace.open(Engine(self.client), cache, capacity))
            if self.client is not None:
                stack.enter_context(cluster.prepare(self.client, [cache]))
            yield space, scratch

    def _training_store(self, X: Any, space: Workspace, scratch: str) -> SequenceStore:
        skeleton = resolve_skeleton(self.skeleton)
        if not is_store(X):
            kind: Literal["image", "series"] = "image" if self.images else "series"
            return write_store(f"{scratch}/input", self._arrays(X), skeleton=skeleton, kind=kind)
        if skeleton is None:
            return X if isinstance(X, SequenceStore) else SequenceStore.open(X)
        data = Data.parse({"store": _location(X), "skeleton": skeleton})
        return open_data(data, space.cache.url, space.engine)

    def _new_store(
        self, X: Any, schema: Schema, origin: Any, space: Workspace, scratch: str
    ) -> SequenceStore:
        if is_store(X):
            return open_input([_location(X)], origin, schema, scratch, space.engine)
        sequences = conform(self._arrays(X), schema)
        return write_store(
            f"{scratch}/input",
            sequences,
            skeleton=schema.skeleton,
            channels=schema.channels,
            kind=schema.kind,
        )

    def _arrays(self, X: Any) -> Any:
        if issparse(X):
            raise InputError("sparse input is not supported; give dense arrays")
        if isinstance(X, np.ndarray) and X.dtype.kind == "c":
            raise InputError("Complex data not supported; give each part a channel of its own")
        if not self.channels_first:
            return X
        if isinstance(X, np.ndarray) and X.ndim == 2:
            raise InputError(
                f"expected several (channels, frames) arrays, not one of shape {X.shape}"
            )
        return [np.moveaxis(np.asarray(sequence), 0, -1) for sequence in X]


def is_store(X: Any) -> bool:
    return isinstance(X, str | os.PathLike | SequenceStore)


def _location(X: Any) -> str:
    return X.url if isinstance(X, SequenceStore) else files.absolute(X)


def on_threads(
    task: Callable[[Sequence[np.ndarray]], np.ndarray], sequences: Sequence[np.ndarray], most: int
) -> np.ndarray:
    """The rows that `task` gives for batches of at most `most` sequences, on every core.

    A float32 product rounds by its shape, so the batches follow from the count alone: the clock
    and the cores choose only where they run.
    """
    if not sequences:
        raise InputError("there are no sequences")
    with one_blas_thread():
        start, first = time.perf_counter(), task(sequences[:1])
        is_slow = time.perf_counter() - start > _WORTH_A_THREAD
    if len(sequences) == 1:
        return first
    size = min(most, math.isqrt(len(sequences)))
    batches = (sequences[at : at + size] for at in range(1, len(sequences), size))
    with driver_threads() as spread:
        return np.vstack([first, *(spread if is_slow else map)(task, batches)])
