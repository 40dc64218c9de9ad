"""The commands in docs/formats.md give the counts that the page states."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from dasksice.cli.ingest import ingest
from dasksice.store.sequences import SequenceStore

PAGE = Path(__file__).parents[2] / "docs/formats.md"
COMMANDS = re.findall(
    r"^# (.+): ([\d,]+) sequences?(?:, (\d+) classes)?\ndasksice ingest (.+)$",
    PAGE.read_text(),
    re.MULTILINE,
)


def test_every_command_on_the_page_is_tested():
    assert len(COMMANDS) == PAGE.read_text().count("\ndasksice ingest ") > 10


@pytest.mark.parametrize(
    ("name", "sequences", "classes", "command"), COMMANDS, ids=[name for name, *_ in COMMANDS]
)
def test_documented_command(name, sequences, classes, command, data, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(data)
    monkeypatch.chdir(tmp_path)
    (app := typer.Typer()).command()(ingest)
    result = CliRunner().invoke(app, [*shlex.split(command), "--workers", "0"])
    assert result.exit_code == 0, result.output
    table = SequenceStore.open(next(tmp_path.glob("*.zarr"))).table
    assert len(table) == int(sequences.replace(",", ""))
    if classes:
        assert table["label"].nunique() == int(classes)
    if "/uea/" in command:
        assert set(table["split"]) == {"TRAIN", "TEST"}
