"""What every stage works with: somewhere to run tasks, a cache, and the room it may use."""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from dask.utils import format_bytes

from dasksice.errors import RunError
from dasksice.learning.problem import Spread
from dasksice.pipeline.cluster import Capacity
from dasksice.pipeline.cluster.resources import machine_cores
from dasksice.pipeline.engine import Engine, one_blas_thread
from dasksice.pipeline.progress import WarningsOnly
from dasksice.store import files
from dasksice.store.blocks import Block, DamagedBlock
from dasksice.store.cache import Cache, Family

Item = TypeVar("Item")
Result = TypeVar("Result")

MEMO_BYTES = 2**28
_REPAIRS = 8


@dataclass
class Workspace:
    """`spread` maps over the driver's own threads."""

    engine: Engine
    cache: Cache
    capacity: Capacity
    spread: Spread = map
    _memo: OrderedDict[Any, tuple[Any, int]] = field(default_factory=OrderedDict)

    @classmethod
    @contextmanager
    def open(cls, engine: Engine, cache: str, capacity: Capacity) -> Iterator["Workspace"]:
        with ThreadPoolExecutor(machine_cores()) as threads, one_blas_thread():

            def spread(task: Callable[[Any], Any], items: Any) -> Iterator[Any]:
                items = list(items)
                return threads.map(task, items) if len(items) > 1 else map(task, items)

            space = cls(engine, Cache(cache), capacity, spread)
            space.cache.create()
            yield space

    def silenced(self) -> "Workspace":
        """The same, for work repeated so often that only its warnings are worth showing."""
        return replace(
            self, engine=replace(self.engine, progress=WarningsOnly(self.engine.progress))
        )

    def unfinished(
        self, items: Sequence[Item], outputs: Callable[[Item], Sequence[Block]]
    ) -> list[Item]:
        """The items that have yet to write one of their `outputs`."""
        done = self.spread(lambda item: all(block.is_finished() for block in outputs(item)), items)
        return [item for item, finished in zip(items, done, strict=True) if not finished]

    def require_disk(self, family: Family, needed: float) -> None:
        """Stop now, rather than when the disk has filled."""
        if needed > (free := files.free_bytes(self.cache.url)):
            raise RunError(
                f"No space left on device: '{family.url}' needs {format_bytes(int(needed))} and "
                f"{format_bytes(int(free))} is free; prune the cache, or move it with cache.path"
            )

    def memo(self, key: Any, compute: Callable[[], Result], size: int = 0) -> Result:
        """Keep small results of about `size` bytes for other folds and points of a sweep."""
        if key in self._memo:
            self._memo.move_to_end(key)
            return self._memo[key][0]
        result = compute()
        if size <= MEMO_BYTES:
            self._memo[key] = result, size
            while sum(size for _, size in self._memo.values()) > MEMO_BYTES:
                self._memo.popitem(last=False)
        return result

    def repairing(self, work: Callable[[], Result]) -> Result:
        """Run `work`. If it meets a damaged block of the cache, discard that and run it again."""
        for _ in range(_REPAIRS):
            try:
                return work()
            except DamagedBlock as damage:
                if not self.cache.holds(damage.url):
                    raise
                self.engine.progress.warn(f"{damage}; computing it again")
                files.remove(damage.url)
                self._memo.clear()
        raise RunError(
            f"blocks in {self.cache.url} keep turning up damaged; check the disk, "
            "then empty the cache with `dasksice cache prune --all`"
        )
