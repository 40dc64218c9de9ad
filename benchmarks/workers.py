"""Two workers against one, each the better of two runs, and the cost of scheduling a task."""

import shutil
from functools import partial

from harness import print_table, seconds
from workbench import Tables, Workbench, workbench

from dasksice.pipeline.engine import Engine

EMPTY_TASKS = 2000


def stages(bench: Workbench, job: Tables) -> dict[str, float]:
    metrics = bench.run(job, "model.weights=emk", "model.width=5", "model.C=100", cache="cache")
    shutil.rmtree(bench.folder / "cache")
    return metrics["seconds"]


if __name__ == "__main__":
    taken = {}
    for workers in (1, 2):
        with workbench(workers) as bench:
            job = bench.simulated(2500, 12)
            runs = [stages(bench, job) for _ in range(2)]
            taken[workers] = {stage: min(run[stage] for run in runs) for stage in runs[0]}
            empty = partial(Engine(bench.client).map, "empty", abs, range(EMPTY_TASKS))
            overhead = seconds(empty) / EMPTY_TASKS
    print_table(
        ["Stage", "One worker", "Two", "Ratio"],
        (
            [
                stage,
                f"{taken[1][stage]:.1f} s",
                f"{taken[2][stage]:.1f} s",
                f"{taken[1][stage] / taken[2][stage]:.2f}",
            ]
            for stage in ("extract", "kernel")
        ),
    )
    print(f"\nAn empty task takes {1000 * overhead:.2f} ms from submission to result.")
