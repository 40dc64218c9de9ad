import pytest

from dasksice import InputError
from dasksice.settings.data import Data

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


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "either store, or source"),
        (SOURCE | {"store": "a"}, "either store, or source"),
        ({"source": "raw"}, "needs a format"),
        ({"source": "raw", "format": "tabel"}, "did you mean 'table'"),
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
