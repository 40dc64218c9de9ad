from pathlib import Path

import pytest

from dasksice import InputError
from dasksice.pipeline.grid import points
from dasksice.settings.job import JobFile

JOB = '[data]\nstore = "../é.zarr"\n\n[model]\nC = 10\n'
SHIPPED = sorted((Path(__file__).parents[2] / "jobs").rglob("*.toml"))


@pytest.mark.parametrize(
    "saved", [JOB, "\ufeff" + JOB, JOB.replace("\n", "\r\n"), JOB.replace("\n", "\r")]
)
def test_paths_start_from_the_job_file_however_it_was_saved(tmp_path, saved):
    (tmp_path / "job.toml").write_bytes(saved.encode())
    job = JobFile.read(tmp_path / "job.toml").job()
    assert job.data.store == str(tmp_path.parent / "é.zarr")
    assert job.cache.path == str(tmp_path / "dasksice-cache")
    assert job.model.C == (10,)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (JOB.encode("utf-16"), "not UTF-8"),
        (JOB.replace('"', "\u201c").encode(), "line 2"),
        (b"[model]\n", "data: required, but not given"),
        (f'{JOB}folds = "3"'.encode(), "model.folds: expected a whole number, not '3'"),
        (JOB.replace("model", "Model").encode(), "did you mean 'model'"),
    ],
)
def test_a_faulty_file_is_named_with_its_cause(tmp_path, content, message):
    (tmp_path / "job.toml").write_bytes(content)
    with pytest.raises(InputError, match=rf"job\.toml.*{message}"):
        JobFile.read(tmp_path / "job.toml").job()


def test_a_url_of_no_known_kind_is_refused():
    with pytest.raises(InputError, match="Protocol not known: nowhere"):
        JobFile.read("nowhere://job.toml")


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_every_shipped_job_is_valid_at_every_point(path):
    file = JobFile.read(path)
    files = [point.file for point in points(file)] if "sweep" in file.tables else [file]
    assert all(one.job().data for one in files)
