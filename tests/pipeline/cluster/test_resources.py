import pytest

from dasksice.pipeline.cluster import Capacity, capacity, resources
from dasksice.settings.cluster import Cluster

GIB = 2**30


@pytest.fixture
def machine(monkeypatch):
    monkeypatch.setattr(resources, "machine_cores", lambda: 8)
    monkeypatch.setattr(resources, "machine_memory", lambda: 32 * GIB)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, (8, 8, 2, 16)),
        ({"threads": 2}, (4, 8, 2, 16)),
        ({"memory": "8GiB"}, (2, 2, 8, 16)),
        ({"workers": 2, "memory": "4GiB"}, (2, 2, 4, 24)),
        ({"driver_memory": "8GiB"}, (8, 8, 3, 8)),
        ({"kind": "threads"}, (1, 8, 2, 16)),
        ({"kind": "slurm", "workers": 50, "threads": 4, "memory": "8GiB"}, (50, 200, 2, 32)),
    ],
)
def test_capacity_from_settings(machine, settings, expected):
    workers, threads, task, driver = expected
    assert capacity(Cluster(**settings), None) == Capacity(
        workers, threads, task * GIB, driver * GIB
    )


def test_a_slurm_allocation_limits_the_machine(monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "1")
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "2048")
    assert capacity(None, None) == capacity(Cluster(), None) == Capacity(1, 1, GIB, GIB)


@pytest.mark.parametrize(
    ("line", "folder", "name"),
    [("0::/job/step", "", "memory.max"), ("4:memory:/job/step", "memory", "memory.limit_in_bytes")],
)
def test_limits_above_our_cgroup_count(tmp_path, line, folder, name):
    job = tmp_path / "sys/fs/cgroup" / folder / "job"
    (job / "step").mkdir(parents=True)
    (job / name).write_text("4096\n")
    (job / "step" / name).write_text("max\n")
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(f"2:cpu,cpuacct:/\n{line}\n")
    assert resources.cgroup_memory_limits(tmp_path) == [4096]


def test_a_callers_cluster_is_asked(client):
    limit = min(client.run(lambda dask_worker: dask_worker.memory_manager.memory_limit).values())
    found = capacity(None, client)
    assert (found.workers, found.threads, found.task_memory) == (2, 2, limit)
