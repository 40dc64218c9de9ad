"""How many tasks can run at once, and how much memory they and the driver may use."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from distributed import Client

    from dasksice.settings.cluster import Cluster

_SMALLEST_DEFAULT_WORKER = 2**30
# What a process holds before any data: the interpreter, its libraries and compiled code.
PROCESS_BYTES = 300 * 2**20
# Dask pauses a worker at 80% of its limit.
_USABLE = 0.75


@dataclass(frozen=True)
class Capacity:
    """`threads` counts all the workers' threads, so it is the number of tasks at once.

    `task_memory` is one worker's limit over its own threads. Memory is in bytes.
    """

    workers: int
    threads: int
    task_memory: int
    driver_memory: int

    @property
    def task_room(self) -> int:
        """What one task's arrays may take."""
        return int(_USABLE * self.task_memory - PROCESS_BYTES * self.workers / self.threads)

    @property
    def driver_room(self) -> int:
        return int(_USABLE * self.driver_memory - PROCESS_BYTES)


def capacity(cluster: "Cluster | None", client: "Client | None") -> Capacity:
    """What the settings ask for or, on a cluster that we did not start, what its workers have.

    With neither argument, it is what this process's threads have.
    """
    from dasksice.settings.cluster import Cluster

    cluster = cluster or Cluster(kind="threads" if client is None else "address")
    if client is not None and cluster.kind in ("address", "threads"):
        return _observed(cluster, client) or _planned(cluster)
    return _planned(cluster)


def _planned(cluster: "Cluster") -> Capacity:
    machine, threads = machine_memory(), cluster.threads or 1
    # Unless told otherwise, the driver and the workers on its machine get half of it each.
    for_workers = max(machine - (cluster.driver_memory or machine // 2), machine // 4)
    room = for_workers // (cluster.memory or threads * _SMALLEST_DEFAULT_WORKER)
    workers = cluster.workers or max(1, min(machine_cores() // threads, room))
    memory = cluster.memory or for_workers // workers
    beside_driver = workers * memory if cluster.kind in ("local", "threads") else 0
    return Capacity(
        workers=1 if cluster.kind == "threads" else workers,
        threads=workers * threads,
        task_memory=memory // threads,
        driver_memory=_driver_memory(cluster, beside_driver),
    )


def _observed(cluster: "Cluster", client: "Client") -> Capacity | None:
    from distributed import LocalCluster

    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    if not workers:
        return None
    unlimited = machine_memory() // len(workers)
    return Capacity(
        workers=len(workers),
        threads=sum(worker["nthreads"] for worker in workers),
        task_memory=min((w["memory_limit"] or unlimited) // w["nthreads"] for w in workers),
        driver_memory=_driver_memory(
            cluster, machine_memory() // 2 if isinstance(client.cluster, LocalCluster) else 0
        ),
    )


def _driver_memory(cluster: "Cluster", beside_driver: int) -> int:
    machine = machine_memory()
    return int(cluster.driver_memory or max(machine - beside_driver, machine // 4))


def machine_cores() -> int:
    """The cores that this process may use, by its affinity, cgroup and SLURM allocation."""
    from dask.system import cpu_count

    granted = _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE")
    return min(cpu_count(), granted or cpu_count())


def machine_memory() -> int:
    """The bytes that this process may use, by its machine, cgroups and SLURM allocation."""
    import psutil

    megabytes = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE")
    limits = [psutil.virtual_memory().total, megabytes * 2**20, *cgroup_memory_limits()]
    return min(limit for limit in limits if limit)


def cgroup_memory_limits(root: Path = Path("/")) -> list[int]:
    """The limits on this process's control group and those above it; Dask reads only the top."""
    membership = root / "proc/self/cgroup"
    limits = []
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        for level in (Path(group), *Path(group).parents):
            file = root / "sys/fs/cgroup" / controllers / level.relative_to("/") / name
            if os.access(file, os.R_OK) and (limit := file.read_text().strip()).isdigit():
                limits.append(int(limit))
    return limits


def _slurm(name: str) -> int:
    return int(os.environ.get(f"SLURM_{name}") or 0)
