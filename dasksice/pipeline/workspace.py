"""What every stage works with: somewhere to run tasks, a cache, and the room it may use."""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, TypeVar

from dask.utils import format_bytes

from dasksice.errors import RunError, counted
from dasksice.learning.problem import Spread
from dasksice.pipeline.cluster import Capacity
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.progress import WarningsOnly
from dasksice.pipeline.threads import driver_threads
from dasksice.store import files
from dasksice.store.blocks import Block, DamagedBlock
from dasksice.store.cache import Cache, Family

Item = TypeVar("Item")
Result = TypeVar("Result")

MEMO_BYTES = 2**28


@dataclass
class Workspace:
    """`spread` maps over the driver's own threads."""

    engine: Engine
    cache: Cache
    capacity: Capacity
    spread: Spread = map
    _memo: OrderedDict[Any, tuple[Any, int]] = field(default_factory=OrderedDict)
    _finished: set[Block] = field(default_factory=set)

    @classmethod
    @contextmanager
    def open(cls, engine: Engine, cache: str, capacity: Capacity) -> Iterator["Workspace"]:
        with driver_threads() as spread:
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
        unsure = [block for item in items for block in outputs(item) if block not in self._finished]
        self._finished.update(compress(unsure, self.spread(Block.is_finished, unsure)))
        return [item for item in items if not self._finished.issuperset(outputs(item))]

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
        """Run `work`. If it meets a damaged block of the cache, discard that and run it again.

        A second damaged block in a family has all of it checked, so that the rest do not each
        cost another start. A block that is damaged again after it was discarded stops the job.
        """
        discarded: set[str] = set()
        suspects: set[str] = set()
        while True:
            try:
                return work()
            except DamagedBlock as damage:
                if not self.cache.holds(damage.url):
                    raise
                if damage.url in discarded:
                    raise RunError(
                        f"{damage} again after it was computed anew; check the disk, "
                        "then empty the cache with `dasksice cache prune --all`"
                    ) from None
                self.engine.progress.warn(f"{damage}; computing it again")
                files.remove(damage.url)
                discarded.add(damage.url)
                family = damage.url.rpartition("/")[0]
            if family in suspects:
                discarded.update(self._discard_damaged(family))
            suspects.add(family)
            self._memo.clear()
            self._finished.clear()

    def _discard_damaged(self, family: str) -> list[str]:
        records = (name for name in files.details(family) if name.endswith("/zarr.json"))
        blocks = [Block(f"{family}/{name.removesuffix('/zarr.json')}") for name in records]
        verdicts = self.engine.map("check-blocks", _is_damaged, blocks)
        damaged = [block.url for block in compress(blocks, verdicts)]
        if damaged:
            more = counted(len(damaged), "more damaged block")
            self.engine.progress.warn(f"discarding {more} in {family}")
        for url in damaged:
            files.remove(url)
        return damaged


def _is_damaged(block: Block) -> bool:
    try:
        block.read()
    except DamagedBlock:
        return True
    return False
