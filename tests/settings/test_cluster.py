import json
import tomllib

import pytest

from dasksice.errors import InputError
from dasksice.settings.cluster import Cluster

SLURM = 'kind = "slurm"\nworkers = 4\nmemory = "4GB"\n'


def parse(text):
    return Cluster.parse(tomllib.loads(text), "cluster")


def test_the_kind_follows_a_named_scheduler_unless_it_is_given(monkeypatch):
    monkeypatch.delenv("DASK_SCHEDULER_ADDRESS", raising=False)
    assert Cluster().kind == "local"
    assert parse('scheduler_file = "s.json"').kind == "address"
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", "tcp://127.0.0.1:8786")
    assert Cluster().kind == parse("workers = 2").kind == "address"
    assert parse('kind = "local"').kind == "local"


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        ("90", 90),
        ('"1.5h"', 5400),
        ('"01:30:00"', 5400),
        ("01:30:00", 5400),
        ('"1-00:00:05"', 86405),
    ],
)
def test_times(written, seconds):
    assert parse(f"{SLURM}walltime = {written}").walltime == seconds


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('kind = "slrum"', "did you mean 'slurm'"),
        ("worker = 2", "did you mean 'workers'"),
        ('kind = "local"\nqueue = "short"', "queue does not apply to kind 'local', only to slurm"),
        ('kind = "threads"\nmemory = "1GB"', "memory does not apply"),
        ("memory = 4", "give a unit"),
        ("workers = 0", "greater than 0"),
        ('kind = "slurm"', "needs workers and memory"),
        ('address = "a:1"\nscheduler_file = "b"', "not both"),
        ('address = "a:1"\ntls_ca = "ca.pem"', "together"),
        (SLURM + "min_workers = 5", "min_workers is 5"),
        (SLURM + 'walltime = "10:00"', "is not a time"),
        (SLURM + "walltime = 4", "60"),
        (SLURM + 'queue = "short\\necho"', "queue"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


@pytest.mark.parametrize("text", ["", 'kind = "threads"', SLURM + 'directives = ["--qos=low"]'])
def test_resolved_settings_read_back(text):
    cluster = parse(text)
    assert Cluster.parse(json.loads(cluster.model_dump_json())) == cluster


def test_paths_are_anchored_to_the_job(tmp_path):
    cluster = parse(SLURM + 'tls_ca = "/ca.pem"\ntls_cert = "c.pem"\ntls_key = "keys/k.pem"')
    anchored = cluster.anchored(str(tmp_path))
    assert anchored.tls_ca == "/ca.pem"
    assert anchored.tls_key == str(tmp_path / "keys/k.pem")
    assert anchored.folder == str(tmp_path / "dask-workers")
    assert anchored.anchored("/elsewhere") == anchored
