"""The manual's examples run as written, page by page, in a folder of their own."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from manual import GIVEN, PAGES, ROOT, blocks, commands

import dasksice
from dasksice.descriptors.registry import DESCRIPTORS
from dasksice.pipeline.grid import points
from dasksice.readers import FORMATS
from dasksice.settings.job import JobFile

# These need the public sets, or S3: see test_public_sets.py and pipeline/cluster/test_demo.py.
COMMANDS_TESTED_ELSEWHERE = {"formats.md", "clusters.md"}
ARCHITECTURE = ROOT / "docs/architecture.md"


def check_job(code):
    """A page may show only some of a job's tables."""
    tables = tomllib.loads(code)
    data = tables.setdefault("data", {})
    if "source" not in data:
        data.setdefault("store", "any.zarr")
    file = JobFile.read(tables)
    for each in [point.file for point in points(file)] if "sweep" in tables else [file]:
        each.job()


@pytest.mark.parametrize("page", [p for p in PAGES if p != ARCHITECTURE], ids=lambda p: p.name)
def test_examples(page, tmp_path, monkeypatch):
    """A job is saved under the name in its first line. PyTorch is kept out of the tests."""
    monkeypatch.chdir(tmp_path)
    if page.name in GIVEN:
        GIVEN[page.name]()
    names = {"__name__": "example"}
    for language, code in blocks(page):
        if language == "python" and "import torch" not in code:
            exec(code, names)
        elif language == "toml":
            check_job(code)
            if named := re.match(r"# (\S+\.toml)\n", code):
                Path(named[1]).write_text(code)
        elif language == "sh" and page.name not in COMMANDS_TESTED_ELSEWHERE:
            for arguments in commands(code):
                command = [sys.executable, "-m", "dasksice", *arguments]
                done = subprocess.run(command, capture_output=True, text=True)
                assert done.returncode == 0, done.stderr


def test_the_added_descriptor_and_reader_run_a_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    *sources, job = (code for _, code in blocks(ARCHITECTURE))
    spread, raw = ModuleType("spread"), ModuleType("raw")
    for module, source in zip((spread, raw), sources, strict=True):
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(source, vars(module))
    monkeypatch.setitem(DESCRIPTORS, "spread", spread.Spread)
    monkeypatch.setitem(FORMATS, "raw", "raw:Raw")

    random = np.random.default_rng(0)
    for deviation in (1, 5):
        Path(f"signals/{deviation}").mkdir(parents=True)
        for take in range(6):
            values = random.normal(0, deviation, (40, 3)).astype("<f4")
            values.tofile(f"signals/{deviation}/{take}.raw")
    assert dasksice.run(tomllib.loads(job), "run", overrides=["split.folds=2"])["accuracy"] == 1
