import pytest

from dasksice import InputError
from dasksice.settings.data import Data
from dasksice.settings.overrides import apply_overrides

SOURCE = {"source": "raw", "format": "table"}


def test_a_formats_options_stand_beside_the_other_keys():
    data = Data.parse(SOURCE | {"time": 0, "label": "y", "confounds": "age", "missing": [-9, "x"]})
    reader = data.reader()
    assert reader.time is not False
    assert (reader.time, reader.columns, reader.missing) == (0, ("y", "age"), ("x",))


def test_settings_survive_being_saved():
    more = {"join": "p.tsv", "where": {"age": {"min": 6}, "site": "a"}, "windows": {"length": "2s"}}
    data = Data.parse(SOURCE | more | {"skeleton": "kinect-v1", "time": False})
    assert Data.parse(data.model_dump(mode="json")) == data


def test_only_relative_paths_are_anchored(tmp_path):
    paths = {"source": ["raw", "/abs", "s3://b/c"], "join": "../p.tsv", "exclude": "bad.txt"}
    data = Data.parse(SOURCE | paths).anchored(tmp_path)
    assert data.source == (str(tmp_path / "raw"), "/abs", "s3://b/c")
    assert data.join[0].file == str(tmp_path.parent / "p.tsv")
    assert data.exclude == str(tmp_path / "bad.txt")


def test_a_path_among_the_formats_options_is_anchored_too(tmp_path):
    data = Data.parse({"source": "raw", "format": "amc", "asf": "bodies"}).anchored(tmp_path)
    assert data.reader().asf == tmp_path / "bodies"


def test_an_absolute_path_stays_local_in_a_job_at_a_url():
    data = Data.parse(SOURCE | {"source": ["raw", "/abs"]}).anchored("memory://jobs")
    assert data.source == ("memory://jobs/raw", "/abs")


@pytest.mark.parametrize("join", ["p.tsv", ["p.tsv"], {"file": "p.tsv"}])
def test_a_key_can_be_set_however_the_join_is_written(join):
    (table,) = Data.parse(apply_overrides(SOURCE | {"join": join}, ["join.on=File name"])).join
    assert (table.file, table.on) == ("p.tsv", "File name")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "either store, or source"),
        (SOURCE | {"store": "a"}, "either store, or source"),
        ({"source": "raw"}, "needs a format"),
        ({"source": "raw", "format": "tabel"}, "did you mean 'table'"),
        ({"source": "raw", "format": "csv"}, "choose from table, mediapipe$"),
        (SOURCE | {"delimeter": ","}, "did you mean 'delimiter'"),
        (SOURCE | {"lable": "y"}, "did you mean 'label'"),
        (SOURCE | {"rows": "sideways"}, "rows"),
        (SOURCE | {"windows": {"length": 2.5}}, 'such as "2.5s"'),
        (SOURCE | {"pattern": "*.csv"}, "name a column"),
        (SOURCE | {"pattern": "(?P<label>"}, "not a valid pattern"),
        ({"store": "a", "files": "*.csv"}, "goes with source"),
    ],
)
def test_faults_are_named(given, message):
    with pytest.raises(InputError, match=message):
        Data.parse(given)
