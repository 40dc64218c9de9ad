"""Kill a worker or the driver at seeded moments, and compare each job with an undisturbed one.

    python benchmarks/kills.py [--kills 20] [--skip 0] [--seed 0]

It exits with 1 if any job ends with other predictions, or computes a finished block again.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
from harness import print_table

from dasksice.features.simulation import simulate

JOB = """\
[data]
source = "../clips"
format = "numpy"
skeleton = "kinect-v1"
group = "subject"

[split]
test = {{ subject = [5, 6] }}

[[descriptor]]
kind = "sice"
levels = 10
features = ["values", "time"]

[model]
learner = "{learner}"
sample = 100
mirror = false
width = 5
C = [100, 10]
folds = 2

[cluster]
kind = "local"
workers = 2
dashboard_port = 0
"""

# The files whose growth shows how far each stage has come.
STAGE_FILES = {
    "ingest": "dasksice-cache/ingest/*/parts/*/c/*",
    "extract": "dasksice-cache/extract/*/*/c.*",
    "gather": "dasksice-cache/gather/*/*/c.*",
    "kernel": "dasksice-cache/kernel/*/*/c.*",
    "weights": "dasksice-cache/weights/*/journal.json",
    "svm": "dasksice-cache/svm/*/*/c.*",
    "model": "dasksice-cache/model/*/*/c.*",
    "predict": "dasksice-cache/scores/*/*/c.*",
    "save": "run/model/*/c.*",
}
# Each gets one kill of a worker and one of the driver. Only the sampled learner has an svm stage.
ROUND = [
    ("sampled", "kernel"),
    ("memory", "ingest"),
    ("memory", "extract"),
    ("distributed", "gather"),
    ("distributed", "kernel"),
    ("distributed", "weights"),
    ("sampled", "svm"),
    ("memory", "model"),
    ("sampled", "predict"),
    ("memory", "save"),
]


class Kill(NamedTuple):
    """It comes when the stage has written this `share` of its bytes."""

    learner: str
    stage: str
    victim: str
    share: float
    worker: int


class Verdict(NamedTuple):
    finished: int
    redone: int
    same_predictions: bool
    score_gap: float

    @property
    def passed(self) -> bool:
        return self.same_predictions and not self.redone


@dataclass(frozen=True)
class Job:
    """The job in a folder of its own, with its own cache."""

    folder: Path
    learner: str

    @contextmanager
    def started(self) -> Iterator[psutil.Popen]:
        self.folder.mkdir(exist_ok=True)
        (self.folder / "job.toml").write_text(JOB.format(learner=self.learner))
        command = [sys.executable, "-m", "dasksice", "run", "job.toml", "--out", "run"]
        with (self.folder / "log").open("a") as log:
            driver = psutil.Popen(command, cwd=self.folder, stdout=log, stderr=subprocess.STDOUT)
        try:
            yield driver
        finally:
            with suppress(psutil.NoSuchProcess):
                driver.kill()

    def finish(self, driver: psutil.Popen) -> None:
        if driver.wait():
            raise RuntimeError(f"the job failed:\n{(self.folder / 'log').read_text()}")

    def run(self) -> None:
        with self.started() as driver:
            self.finish(driver)

    def written(self, stage: str) -> int:
        with suppress(FileNotFoundError):
            return sum(file.stat().st_size for file in self.folder.glob(STAGE_FILES[stage]))
        return 0

    def finished_blocks(self) -> dict[Path, tuple[int, int]]:
        """Each block's completion record, as a file that any second write would replace."""
        records = self.folder.glob("dasksice-cache/*/*/*/zarr.json")
        return {
            record: (record.stat().st_ino, record.stat().st_mtime_ns)
            for record in records
            # A dotted name is written before its block, and a gradient's inputs are temporary.
            if "." not in record.parent.name and record.parents[2].name != "weights"
        }

    def extracted_rows(self) -> int:
        records = [path for path in self.finished_blocks() if path.parents[2].name == "extract"]
        return sum(json.loads(record.read_text())["shape"][0] for record in records)

    def predictions(self) -> pd.DataFrame:
        return pd.read_csv(self.folder / "run/predictions.csv")


def write_clips(folder: Path) -> None:
    clips = simulate(classes=6, subjects=6, sequences=360)
    table = pd.DataFrame(clips.table)
    folder.mkdir()
    for subject, rows in table.groupby("subject"):
        sequences = [clips[row] for row in rows.index]
        np.savez(
            folder / f"{subject}.npz",
            frames=np.concatenate(sequences),
            offsets=np.cumsum([0, *map(len, sequences)]),
            label=np.array(rows["label"].tolist()),
            subject=rows["subject"].to_numpy(),
        )


def seeded_kills(seed: int) -> Iterator[Kill]:
    random = np.random.default_rng(seed)
    for turn in count():
        for victim in ("worker", "driver"):
            moment = random.uniform(0.05, 0.7), int(random.integers(2))
            yield Kill(*ROUND[turn % len(ROUND)], victim, *moment)


def disturb(job: Job, kill: Kill, undisturbed: Job) -> Verdict:
    due = kill.share * undisturbed.written(kill.stage)
    with job.started() as driver:
        while job.written(kill.stage) < due and driver.poll() is None:
            time.sleep(0.002)
        if driver.poll() is not None:
            raise RuntimeError(f"the job ended before {kill}:\n{(job.folder / 'log').read_text()}")
        # All hold still meanwhile, so that what counts as finished is exactly what the kill left.
        driver.suspend()
        workers = [worker for server in driver.children() for worker in server.children()]
        for worker in workers:
            worker.suspend()
        before = job.finished_blocks()
        victim = driver if kill.victim == "driver" else workers[kill.worker]
        victim.kill()
        for process in (*workers, driver):
            with suppress(psutil.NoSuchProcess):
                process.resume()
        if victim is driver:
            driver.wait()
            job.run()
        else:
            job.finish(driver)

    after = job.finished_blocks()
    rewritten = sum(after.get(record) != mark for record, mark in before.items())
    # Rows extracted again would go into blocks with new names.
    repeated = job.extracted_rows() - undisturbed.extracted_rows()
    ours, theirs = job.predictions(), undisturbed.predictions()
    gap = (ours.select_dtypes(float) - theirs.select_dtypes(float)).abs().max(axis=None)
    same = ours[["id", "predicted"]].equals(theirs[["id", "predicted"]])
    return Verdict(len(before), rewritten + repeated, same, gap)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--skip", type=int, default=0, help="leave out this many of the first")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    verdicts = []

    @cache
    def undisturbed(root: Path, learner: str) -> Job:
        job = Job(root / learner, learner)
        job.run()
        return job

    def rows(root: Path) -> Iterator[tuple[object, ...]]:
        kills = islice(seeded_kills(options.seed), options.skip, options.kills)
        for number, kill in enumerate(kills):
            job = Job(root / str(number), kill.learner)
            verdicts.append(verdict := disturb(job, kill, undisturbed(root, kill.learner)))
            yield (*kill[:3], f"{kill.share:.0%}", *verdict[:3], f"{verdict.score_gap:.0e}")

    header = ["learner", "stage", "killed", "at", "finished blocks", "redone"]
    with TemporaryDirectory() as root:
        write_clips(Path(root, "clips"))
        print_table([*header, "same predictions", "largest score gap"], rows(Path(root)))
    passed = sum(verdict.passed for verdict in verdicts)
    print(f"\n{passed} of {len(verdicts)} passed")
    sys.exit(passed < len(verdicts))


if __name__ == "__main__":
    main()
