"""Controls on ABIDE and MSR-Action3D: what must score at chance, and what a site can explain.

One ridge stands in for the SICE hierarchy, except where the solves are counted.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import print_table
from scipy.stats import kstest
from workbench import Tables, Workbench, shipped, workbench

import dasksice
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.ingest import open_data
from dasksice.settings.data import Data
from dasksice.store.blocks import Block

RIDGE = {"descriptor": [{"kind": "covariance", "scale": "correlation", "ridges": [1]}]}
PROTOCOLS = {
    "named rows": {"test": {"half": 0}},
    "5 folds": {"folds": 5},
    "leave one out": {"leave_out": "quarter"},
    "repeats": {"repeats": 3},
    "forward in time": {"forward": "order", "steps": 2},
    "class subset": {"folds": 3, "classes": [0, 1]},
}
random = np.random.default_rng(0)


def read(bench: Workbench, data: Tables) -> tuple[list[np.ndarray], pd.DataFrame]:
    store = open_data(Data.parse(data), str(bench.folder / "read"), Engine())
    return store.rows().read(), store.table


def study(bench: Workbench, sequences: list[np.ndarray], **columns: np.ndarray) -> Tables:
    order = pd.factorize(columns["subject"])[0]
    order = random.permutation(order.max() + 1)[order]
    table = columns | {"order": order, "half": order % 2, "quarter": order % 4}
    dasksice.write_store(bench.folder / "study.zarr", sequences, table, overwrite=True)
    return {"data": {"store": str(bench.folder / "study.zarr")}, **RIDGE}


def scores(bench: Workbench, job: Tables) -> list[str]:
    found = (bench.run(job | {"split": split}, cache="cache") for split in PROTOCOLS.values())
    return [
        "{:.1%} ({:.0%}-{:.0%})".format(m["accuracy"], *m["intervals"]["accuracy"]) for m in found
    ]


def at_chance(bench: Workbench, series: list[np.ndarray]) -> Iterator[list[str]]:
    clips, table = read(bench, shipped("msr-action3d")["data"])
    labels = random.permutation(pd.factorize(table["label"])[0])
    job = study(bench, clips, label=labels, subject=table["subject"].to_numpy())
    yield ["MSR-Action3D, shuffled (5%; subset 50%)", *scores(bench, job)]
    halves = [half for one in series for half in np.array_split(one, 2)]
    labels, people = (
        random.integers(2, size=len(series)).repeat(2),
        np.arange(len(series)).repeat(2),
    )
    job = study(bench, halves, label=labels, subject=people)
    yield ["ABIDE halves, random by subject (50%)", *scores(bench, job)]


def p_values(bench: Workbench, series: list[np.ndarray], count: int) -> list[float]:
    """Of 19 permutations each, for 40 subjects of two runs, on 20 regions."""
    found = []
    for _ in range(count):
        chosen = random.choice(len(series), 40, replace=False)
        halves = [half for n in chosen for half in np.array_split(series[n][:, :20], 2)]
        labels = random.permutation(np.arange(40) % 2).repeat(2)
        job = study(bench, halves, label=labels, subject=np.arange(40).repeat(2))
        settings = ("split.folds=2", "evaluation.permutations=19", "model.width=5", "model.C=100")
        found.append(bench.run(job, *settings)["permutation"]["p_value"])
    return found


if __name__ == "__main__":
    with workbench(workers=0) as bench:
        series, table = read(bench, shipped("abide")["data"])
        print_table(["Labels (chance)", *PROTOCOLS], at_chance(bench, series))

        sites = table["site"].to_numpy()
        codes = pd.factorize(sites)[0]
        labels = random.random(len(sites)) < random.choice([0.15, 0.85], codes.max() + 1)[codes]
        job = study(bench, series, label=labels, site=sites, subject=np.arange(len(sites)))
        metrics = bench.run(job, "data.site=site", "split.folds=10", cache="cache")
        baseline = metrics["confound_baseline"]
        print(
            f"\nLabels from site alone: {metrics['accuracy']:.1%}; the confound baseline ", end=""
        )
        print(f"{baseline['accuracy']:.1%}; explains the score: {baseline['explains']}")

        found = p_values(bench, series, 60)
        # A p-value of k / 20 stands for the interval below it.
        uniformity = kstest(found - random.random(len(found)) / 20, "uniform").pvalue
        print(f"{len(found)} p-values under random labels: mean {np.mean(found):.2f}, ", end="")
        print(f"{np.mean(np.array(found) <= 0.05):.0%} at most 0.05, KS test p = {uniformity:.2f}")

        by_site = bench.run(shipped("abide"), cache="abide")
        folded = bench.run(
            shipped("abide") | {"split": {"folds": 10, "stratify": "site"}}, cache="abide"
        )
        blocks = (
            Block(str(path)) for path in (bench.folder / "abide/extract").glob("*/" + "?" * 32)
        )
        solved = sum(len(block.notes()["keys"]) for block in blocks)
        print(
            f"ABIDE by site: {by_site['accuracy']:.1%}; by ten folds: {folded['accuracy']:.1%}; ",
            end="",
        )
        print(f"{solved} hierarchies solved for {len(series)} subjects")
