"""What a command costs beyond its arithmetic, against a bare Dask cluster and a bare NumPy.

    python benchmarks/startup.py [--repeats 3]

The small job is the demo's, with an empty cache and two worker processes. Its arithmetic is
the same job on threads, in a process that has run it before and so has nothing left to load.
"""

import argparse
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import print_table, seconds

import dasksice
from dasksice.cli.demo import JOB
from dasksice.features.simulation import simulate

BARE_CLUSTER = """
from distributed import Client, LocalCluster
with LocalCluster(
    n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
) as cluster, Client(cluster) as client:
    client.submit(abs, 1).result()
"""


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def measure(folder: Path, repeats: int) -> dict[str, float]:
    clips = simulate(classes=8, subjects=8, sequences=320)
    dasksice.write_store(folder / "simulated.zarr", clips, clips.table, skeleton=clips.skeleton)
    job, out = folder / "job.toml", folder / "run"
    job.write_text(JOB)
    workers = ["--set=cluster.workers=2", "--set=cluster.dashboard_port=0"]
    commands = {
        "arithmetic": partial(dasksice.run, job, out),
        "job": partial(python, "-m", "dasksice", "run", job, "--out", out, *workers),
        "cluster": partial(python, "-c", BARE_CLUSTER),
        "help": partial(python, "-m", "dasksice", "--help"),
        "numpy": partial(python, "-c", "import numpy"),
    }
    commands["arithmetic"]()
    best = dict.fromkeys(commands, float("inf"))
    for _ in range(repeats):
        for name, command in commands.items():
            shutil.rmtree(folder / "dasksice-cache", ignore_errors=True)
            best[name] = min(best[name], seconds(command))
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    with TemporaryDirectory() as folder:
        best = measure(Path(folder), parser.parse_args().repeats)
    floor = f"a bare cluster ({best['cluster']:.2f}) plus the arithmetic ({best['arithmetic']:.2f})"
    comparisons = [
        ("dasksice run", best["job"], floor, best["cluster"] + best["arithmetic"]),
        ("dasksice --help", best["help"], "import numpy", best["numpy"]),
    ]
    print_table(
        ["command", "seconds", "against", "seconds", "ratio"],
        [
            (name, f"{ours:.2f}", other, f"{theirs:.2f}", f"{ours / theirs:.2f}")
            for name, ours, other, theirs in comparisons
        ],
    )


if __name__ == "__main__":
    main()
