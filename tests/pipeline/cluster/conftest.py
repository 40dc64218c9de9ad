import pytest
from services import slurm_cluster

from dasksice.pipeline.progress import Progress


class Transcript(Progress):
    def __init__(self):
        self.lines = []

    def say(self, message):
        self.lines.append(message)


@pytest.fixture
def progress():
    return Transcript()


@pytest.fixture(autouse=True)
def _no_inherited_scheduler(monkeypatch):
    monkeypatch.delenv("DASK_SCHEDULER_ADDRESS", raising=False)


@pytest.fixture(scope="module")
def slurm():
    pytest.importorskip("dask_jobqueue")
    with slurm_cluster():
        yield
