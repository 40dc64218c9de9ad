from ingesting import column, noise, save
from typer.testing import CliRunner

from dasksice import InputError
from dasksice.cli import app
from dasksice.pipeline.progress import Progress
from dasksice.store.sequences import SequenceStore


def test_ingest_then_append(tmp_path, monkeypatch):
    def ingest(line):
        return CliRunner().invoke(app, ["ingest", "table", *line.split()])

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("dasksice.cli.session.terminal_progress", Progress)
    for name in ("walk/s1", "run/s2", "hop/s3"):
        save(tmp_path / f"{name}.csv", noise())
    options = "--folders label --pattern s{subject} --set ignore=z"
    assert "2 sequences, 24 frames\n2 channels: x, y" in ingest(f"walk run out {options}").stdout
    assert isinstance(ingest(f"hop out {options}").exception, InputError)
    assert ingest(f"hop out {options} --append").exit_code == 0
    store = SequenceStore.open("out")
    assert (column(store, "label"), column(store, "subject")) == (["walk", "run", "hop"], [1, 2, 3])
