"""Whatever breaks, a job ends in the right answer or in a clear error."""

import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from services import SILENT, outcome_of, output_of, program, running
from typer.testing import CliRunner

import dasksice
from dasksice.cli import app
from dasksice.errors import InputError, RunError
from dasksice.features.simulation import simulate
from dasksice.pipeline.cluster import capacity
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.workspace import Workspace
from dasksice.store.blocks import Block

JOB = """\
[data]
source = "clips.npz"
format = "numpy"
skeleton = "kinect-v1"
group = "subject"

[split]
test = { subject = [4] }

[[descriptor]]
kind = "sice"
levels = 3

[model]
learner = "sampled"
sample = 24
width = 5
C = [100, 10]
folds = 2
"""
WORKERS = ["--set=cluster.workers=2", "--set=cluster.dashboard_port=0"]
STAGES = ["extract", "gather", "kernel", "svm", "model", "scores"]
WIDE_DAMAGE = {
    "chunks": "*/*/*/c.*",
    "completion records": "*/*/*/zarr.json",
    "model": "model/*/zarr.json",
    "sequences": "ingest/*/*/*/c/0",
}


def delete(file):
    file.unlink()


def truncate(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 0x01
    file.write_bytes(content)


each_damage = pytest.mark.parametrize("damage", [delete, truncate, flip_a_bit])


def predictions(run):
    return pd.read_csv(run / "predictions.csv")


def chunks_of(stage):
    return {(file, file.stat().st_mtime_ns) for file in stage.glob("*/*/c.*")}


def assert_same(ours, theirs):
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-4)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A folder with the job, its data, and the cache and results of an undisturbed run."""
    folder = tmp_path_factory.mktemp("original")
    clips = simulate(classes=3, subjects=4, sequences=48, frames=(30, 30))
    columns = {name: list(clips.table[name]) for name in ("label", "subject")}
    np.savez(folder / "clips.npz", sequences=np.stack(list(clips)), **columns)
    (folder / "job.toml").write_text(JOB)
    dasksice.run(folder / "job.toml", folder / "run")
    return folder


@pytest.fixture
def cache(original, tmp_path):
    return Path(shutil.copytree(original / "dasksice-cache", tmp_path / "cache"))


def rerun(original, cache):
    out = cache.with_name("rerun")
    dasksice.run(original / "job.toml", out, overrides=[f"cache.path='{cache}'"])
    assert_same(predictions(out), predictions(original / "run"))


def test_a_killed_worker_or_driver_changes_nothing_and_repeats_nothing():
    kills = Path(__file__).parents[2] / "benchmarks/kills.py"
    assert "2 of 2 passed" in output_of(sys.executable, kills, "--kills", 2)


@each_damage
@pytest.mark.parametrize("stage", STAGES)
def test_a_damaged_chunk_in_the_cache_is_computed_again(original, cache, stage, damage):
    # Without the later stages, the rerun must read this one.
    for later in STAGES[STAGES.index(stage) + 1 :]:
        shutil.rmtree(cache / later)
    chunk = max(cache.glob(f"{stage}/*/*/c.*"), key=lambda file: file.stat().st_size)
    damage(chunk)
    before = chunks_of(cache / stage)
    rerun(original, cache)
    assert chunks_of(cache / stage) - before


@each_damage
@pytest.mark.parametrize("files", WIDE_DAMAGE.values(), ids=WIDE_DAMAGE)
def test_wide_damage_is_repaired_or_the_error_says_how(original, cache, files, damage):
    for file in list(cache.glob(files)):
        damage(file)
    try:
        rerun(original, cache)
    except (InputError, RunError) as error:
        assert files == WIDE_DAMAGE["sequences"]
        assert "`dasksice cache prune --all`" in str(error)
        assert CliRunner().invoke(app, ["cache", "prune", "--all", str(cache)]).exit_code == 0
        rerun(original, cache)


class Squares:
    """A stage of `families` x 30 blocks, which counts its starts and its writes."""

    def __init__(self, space, families):
        made = [space.cache.family("kernel", "squares", number) for number in range(families)]
        self.blocks = [family.block(number) for family in made for number in range(30)]
        self.space, self.starts, self.written = space, 0, []

    def __call__(self):
        self.starts += 1
        for number in self.space.unfinished(range(len(self.blocks)), lambda n: [self.blocks[n]]):
            self.write(number)
        return [block.read().item() for block in self.blocks]

    def write(self, number):
        self.blocks[number].write(np.array([number**2]))
        self.written.append(number)

    def spoil(self, number):
        flip_a_bit(Path(self.blocks[number].url, "c.0"))


@pytest.fixture
def space(tmp_path):
    with Workspace.open(Engine(), str(tmp_path / "cache"), capacity(None, None)) as space:
        yield space


@pytest.mark.parametrize(("families", "step", "starts"), [(1, 2, 3), (12, 30, 13)])
def test_any_number_of_blocks_is_repaired_in_few_starts(space, families, step, starts, client):
    space.engine.client = client
    stage, spoilt = Squares(space, families), range(0, 30 * families, step)
    expected = stage()
    for number in spoilt:
        stage.spoil(number)
    stage.starts, stage.written = 0, []
    assert space.repairing(stage) == expected
    assert (stage.starts, stage.written) == (starts, list(spoilt))


def test_a_block_that_is_damaged_again_stops_the_job(space):
    class BadDisk(Squares):
        def write(self, number):
            super().write(number)
            if number == 7:
                self.spoil(number)

    stage = BadDisk(space, 1)
    with pytest.raises(RunError, match=f"{stage.blocks[7].name} is damaged .* again .* check the"):
        space.repairing(stage)
    assert stage.written.count(7) == 2


def test_an_altered_journal_or_record_is_not_believed(original, cache):
    shutil.rmtree(cache / "model")
    truncate(next(cache.glob("ingest/*/zarr.json")))
    (journal,) = cache.glob("weights/*/journal.json")
    journal.write_text(journal.read_text().replace("0.", "7."))
    rerun(original, cache)

    block = Block(str(cache / "block"))
    block.write(np.ones(2), {"C": 100})
    record = cache / "block/zarr.json"
    record.write_text(record.read_text().replace('"C": 100', '"C": 101'))
    assert not block.is_finished()


@each_damage
def test_a_damaged_model_refuses_to_predict(original, tmp_path, damage):
    model = Path(shutil.copytree(original / "run/model", tmp_path / "model"))
    for file in [*model.glob("*/c.*"), model / "zarr.json"]:
        whole = file.read_bytes()
        damage(file)
        with pytest.raises((InputError, RunError), match=r"is damaged|neither a saved model"):
            dasksice.predict(model, original / "clips.npz")
        file.write_bytes(whole)
    assert len(dasksice.predict(model, original / "clips.npz")) == 48


def test_a_full_disk_is_named_and_the_run_resumes_once_there_is_room(original, tmp_path):
    (tmp_path / "disk").mkdir()
    private = ["--user", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=1500k tmpfs disk"
    if outcome_of("unshare", *private, mount, cwd=tmp_path).returncode:
        pytest.skip("this user cannot mount a small disk")
    script = f"""
        {mount}
        "$@" 2>full.log || echo $? >status
        mount -o remount,size=100m disk
        "$@"
    """
    job = [program("dasksice"), "run", original / "job.toml", "--out", "run", *WORKERS]
    own_cache = f"--set=cache.path='{tmp_path}/disk'"
    output_of("unshare", *private, script, "sh", *job, own_cache, cwd=tmp_path)
    (message,) = [
        line for line in (tmp_path / "full.log").read_text().splitlines() if " INFO " not in line
    ]
    assert f"No space left on device: '{tmp_path}/disk/" in message
    assert (tmp_path / "status").read_text() == "1\n"
    assert_same(predictions(tmp_path / "run"), predictions(original / "run"))


def test_two_runs_at_once_share_one_cache(original, tmp_path):
    job = ["run", original / "job.toml", f"--set=cache.path='{tmp_path}/cache'", *WORKERS]
    with ExitStack() as stack:
        runs = [
            stack.enter_context(running("dasksice", *job, "--out", tmp_path / name, **SILENT))
            for name in "ab"
        ]
        assert [run.wait() for run in runs] == [0, 0]
    for name in "ab":
        assert_same(predictions(tmp_path / name), predictions(original / "run"))
