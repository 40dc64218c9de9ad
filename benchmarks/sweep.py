"""What a sweep of 45 points on MSR-Action3D costs, beside one cold run. Start-up is left out."""

import pandas as pd
from harness import print_table, seconds
from workbench import shipped, workbench

import dasksice

GRID = {
    "model.weights": ["single", "beta", "m", "mkl", "emk"],
    "model.width": [1.25, 5, 20],
    "model.C": [10, 100, 1000],
}

if __name__ == "__main__":
    with workbench() as bench:
        job, out = shipped("msr-action3d"), bench.folder / "sweep"
        bench.run(job)
        cold = seconds(lambda: bench.run(job, "model.width=5", "model.C=100"))
        swept = bench.job(job | {"sweep": GRID})
        first = seconds(lambda: dasksice.sweep(swept, out, bench.client))
        again = seconds(lambda: dasksice.sweep(swept, out, bench.client))
        results, equal = pd.read_csv(out / "results.csv"), 0
        for _, row in results.iterrows():
            alone = bench.run(job, *(f"{key}={row[key]}" for key in GRID), cache="alone")
            equal += abs(alone["accuracy"] - row["accuracy"]) < 1e-9
        print_table(
            ["Cold run", "Sweep", "Sweep / run", "Repeat / sweep", "Rows equal to a run alone"],
            [
                [
                    f"{cold:.1f} s",
                    f"{first:.1f} s",
                    f"{first / cold:.2f}",
                    f"{again / first:.3f}",
                    f"{equal} of {len(results)}",
                ]
            ],
        )
