"""A small simulated study, and jobs on it that finish in a fraction of a second."""

import numpy as np
import pandas as pd

import dasksice
from dasksice.features.simulation import simulate
from dasksice.pipeline.progress import Progress
from dasksice.settings.overrides import apply_overrides

CLIPS = simulate(classes=4, subjects=6, sequences=96, frames=(16, 24))
SEQUENCES = list(CLIPS)
TABLE = pd.DataFrame(CLIPS.table).assign(id=[f"clip{n:02}" for n in range(len(CLIPS))])
IS_TEST = (TABLE["subject"] % 2 == 0).to_numpy()

SICE = {"kind": "sice", "levels": 4, "features": ["values"], "prepare": {"joints": "key"}}


class Tally(Progress):
    """Counts the tasks of each stage, and keeps the warnings."""

    def __init__(self):
        self.tasks, self.warnings = {}, []

    def warn(self, message):
        self.warnings.append(message)

    def stage(self, name, total):
        self.tasks[name] = self.tasks.get(name, 0) + total
        return super().stage(name, total)


class Lab:
    """A folder with a store, a cache and the results of the last run."""

    def __init__(self, folder, sequences=SEQUENCES, table=TABLE, skeleton="kinect-v1"):
        self.folder, self.out, self.store = folder, folder / "run", folder / "clips.zarr"
        dasksice.write_store(self.store, sequences, table, skeleton=skeleton)

    def job(self, *overrides, **tables):
        job = {
            "data": {"store": str(self.store)},
            "split": {"test": {"subject": [2, 4, 6]}},
            "descriptor": [SICE],
            "cache": {"path": str(self.folder / "cache")},
        }
        job = {key: value for key, value in (job | tables).items() if value is not None}
        return apply_overrides(job, overrides)

    def run(self, *overrides, client=None, **tables):
        self.tally = Tally()
        return dasksice.run(self.job(*overrides, **tables), self.out, client, progress=self.tally)

    @property
    def predictions(self):
        return pd.read_csv(self.out / "predictions.csv", dtype={"id": str})

    @property
    def scores(self):
        return self.predictions.set_index("id").sort_index().filter(like="score_").to_numpy()


def weights_of(metrics):
    return np.concatenate([np.ravel(one["matrix"]) for one in metrics["training"]["descriptors"]])
