"""Where tasks run: on a Dask client if there is one, or else on this process's threads."""

import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import dask.bag
import dask.threaded
from dask.core import flatten
from dask.task_spec import Task

from dasksice.pipeline.blas import one_blas_thread
from dasksice.pipeline.progress import Progress

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class Engine:
    """Runs a stage's tasks, shows their progress and adds up the seconds by stage."""

    client: "Client | None" = None
    progress: Progress = field(default_factory=Progress)
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    def map(
        self,
        stage: str,
        task: Callable[[Item], Result],
        items: Sequence[Item],
        announce: bool = True,
    ) -> list[Result]:
        """Run `task` on every item, as a bag with one partition an item, named after the stage.

        A stage that is repeated many times does not `announce` its progress.
        """
        if not items:
            return []
        name = f"{stage}-{uuid.uuid4().hex}"
        graph: Any = {
            (name, number): Task((name, number), _partition, partial(task, item))
            for number, item in enumerate(items)
        }
        bag = dask.bag.Bag(graph, name, len(items))
        return [result for (result,) in self.compute(stage, bag, announce=announce)]

    def compute(
        self,
        stage: str,
        collection: Any,
        keys: Sequence[Any] | None = None,
        announce: bool = True,
    ) -> list[Any]:
        """Compute the blocks of a collection with the given keys; by default, all of them."""
        keys = list(flatten(collection.__dask_keys__()) if keys is None else keys)
        if not keys:
            return []
        graph = collection.__dask_optimize__(collection.__dask_graph__(), keys)
        shown = self.progress.stage(stage, len(keys)) if announce else nullcontext(lambda: None)
        with shown as advance:
            run = self._on_threads if self.client is None else self._on_workers
            return run(graph, keys, advance)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Charge the time inside to `stage`, less that of the stages it sets off in turn."""
        start, charged = time.perf_counter(), sum(self.seconds.values())
        try:
            yield
        finally:
            nested = sum(self.seconds.values()) - charged
            self.seconds[stage] += time.perf_counter() - start - nested

    def rounded_seconds(self) -> dict[str, float]:
        """The time by stage so far, as results record it."""
        return {stage: round(seconds, 3) for stage, seconds in self.seconds.items()}

    def publish(self, topic: str, message: dict[str, Any]) -> None:
        """Publish a Dask event, for `client.get_events(topic)` and the dashboard's event log."""
        if self.client is not None:
            self.client.log_event(topic, message)

    def _on_threads(self, graph: Any, keys: list[Any], advance: Callable[[], None]) -> list[Any]:
        wanted = set(keys)

        def finished(key: Any, *_: Any) -> None:
            if key in wanted:
                advance()

        with one_blas_thread():
            callbacks = [(None, None, None, finished, None)]
            return list(dask.threaded.get(graph, keys, callbacks=callbacks))

    def _on_workers(self, graph: Any, keys: list[Any], advance: Callable[[], None]) -> list[Any]:
        from distributed import as_completed

        assert self.client is not None
        # Dask takes a large graph for data sent by mistake. Ours holds only where each row lies.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
            futures = self.client.get(graph, keys, sync=False)
        try:
            for future in as_completed(futures, loop=self.client.loop):
                if future.status != "finished":
                    future.result()
                advance()
            return self.client.gather(futures)
        finally:
            self.client.cancel(futures)


def _partition(task: Callable[[], Result]) -> list[Result]:
    return [task()]
