"""The five weightings on MSR-Action3D, and the four learners on MSRC-12, on two workers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import print_table
from workbench import Workbench, shipped, workbench

import dasksice
from dasksice.store.inspection import describe


def weightings(bench: Workbench) -> Iterator[list[object]]:
    job, out = shipped("msr-action3d"), bench.folder / "run"
    for name in ("single", "beta", "m", "mkl", "emk"):
        metrics = bench.run(job, f"model.weights={name}", cache="msr")
        run = pd.read_csv(out / "predictions.csv", index_col="id")["predicted"]
        again = dasksice.predict(
            out, job["data"]["source"], bench.client, overrides=["skip_bad=true"]
        )
        same = (again.set_index("id")["predicted"][run.index] == run).sum()
        yield [name, f"{metrics['accuracy']:.1%}", f"{same} of {len(run)}"]


def learners(bench: Workbench) -> Iterator[list[object]]:
    job, first = shipped("msrc12"), None
    for settings in (
        ["learner=memory"],
        ["learner=distributed"],
        ["learner=sampled", "sample=1000"],
        None,
    ):
        settings = settings or [f"size={first[1] * 24 // 100}"]
        metrics = bench.run(job, *(f"model.{one}" for one in settings), cache="msrc12")
        weights = np.array(metrics["training"]["descriptors"][0]["weights"])
        size = describe(bench.folder / "run/model")["bytes"]
        first = first or (weights, size)
        yield [
            ", ".join(settings),
            f"{metrics['accuracy']:.2%}",
            f"{np.abs(weights - first[0]).max():.1e}",
            f"{size / 1e6:.1f} MB",
            " ".join(f"{stage} {time:.1f}" for stage, time in metrics["seconds"].items()),
        ]


if __name__ == "__main__":
    with workbench() as bench:
        print_table(["Weighting", "Accuracy", "Repeated by predict"], weightings(bench))
        print_table(
            ["Learner", "Accuracy", "Weights differ by", "Model", "Seconds"], learners(bench)
        )
