"""What the benchmarks of whole jobs share: scratch folders, warm workers and the shipped jobs."""

import tempfile
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import data_folder

import dasksice
from dasksice.features.simulation import simulate
from dasksice.pipeline.cluster import connect
from dasksice.pipeline.progress import Progress
from dasksice.settings.cluster import Cluster
from dasksice.settings.overrides import apply_overrides

JOBS = Path(__file__).parents[1] / "jobs"
PAPER_SICE = {"kind": "sice", "levels": 10, "features": ["values"]}

Tables = dict[str, Any]


def shipped_text(name: str) -> str:
    """A file of jobs/, reading from the folder of public data sets."""
    return (JOBS / f"{name}.toml").read_text().replace("../data/", f"{data_folder()}/")


def shipped(name: str) -> Tables:
    return tomllib.loads(shipped_text(name))


@dataclass
class Workbench:
    folder: Path
    client: Any = None

    def simulated(self, sequences: int, classes: int, skeleton: str = "kinect-v1") -> Tables:
        """A job on simulated actions, in which four of twenty subjects are scored."""
        store = self.folder / f"{sequences}-{classes}-{skeleton}.zarr"
        subjects = min(20, sequences // classes)
        if not store.exists():
            clips = simulate(classes, subjects, sequences, skeleton=skeleton)
            dasksice.write_store(store, clips, clips.table, skeleton=skeleton)
        test = list(range(1, 1 + max(1, subjects // 5)))
        return {
            "data": {"store": str(store)},
            "split": {"test": {"subject": test}},
            "descriptor": [PAPER_SICE],
        }

    def job(self, tables: Tables, *overrides: str, cache: str | None = None) -> Tables:
        """With the named cache, or else an empty one."""
        path = self.folder / (cache or uuid.uuid4().hex)
        return apply_overrides(tables | {"cache": {"path": str(path)}}, overrides)

    def run(self, tables: Tables, *overrides: str, cache: str | None = None) -> dict[str, Any]:
        return dasksice.run(
            self.job(tables, *overrides, cache=cache), self.folder / "run", self.client
        )


@contextmanager
def workbench(workers: int = 2) -> Iterator[Workbench]:
    """With that many worker processes, which have loaded their compiled code; or with threads."""
    cluster = Cluster.parse({"workers": workers} if workers else {"kind": "threads"})
    with tempfile.TemporaryDirectory() as folder, connect(cluster, Progress()) as client:
        bench = Workbench(Path(folder), client)
        bench.run(bench.simulated(160, 4))
        yield bench
