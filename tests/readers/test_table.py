import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ingesting import noise

from dasksice import InputError
from dasksice.readers import make_reader
from dasksice.readers.table.labels import read_labels

VALUES = noise(6)
FRAME = pd.DataFrame(VALUES, columns=["x", "y", "z"])
CLEAN = FRAME.to_csv(index=False)
BODY = CLEAN.partition("\n")[2]
LONG = FRAME.assign(id=["007"] * 3 + ["7"] * 3, time=[0, 0.5, 1] * 2, label=[1] * 3 + [2] * 3)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "series.csv"
        path.write_bytes(text.encode())
        return list(make_reader("table", options).read(path))

    return read


NAMED = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs and decimal commas": FRAME.to_csv(index=False, sep="\t", decimal=","),
    "aligned": FRAME.to_string(index=False),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "padded": " x , y , z \n" + BODY.replace(",", " , "),
    "title": "Walk 12,,\n,,\n" + CLEAN,
    "export details": "Device,IMU 3\nRate,100\n\n" + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "units": "x,y,z\nm/s2,[g],deg\n" + BODY,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "pandas index": FRAME.to_csv(),
    "R row names": FRAME.to_csv(quoting=2).removeprefix('"",'),
    "frame numbers": FRAME.to_csv(index_label="Frame"),
    "time": FRAME.to_csv(index_label="Time (s)"),
    "savetxt": "# made today\n# x y z\n" + BODY.replace(",", " "),
    "AFNI": "#x\t#y\t#z\n" + BODY.replace(",", "\t"),
    "Athena": FRAME.set_index([["a.nii"] * 6, [f"{n}[?]" for n in range(6)]]).to_csv(
        sep="\t", index_label=["File", "Sub-brick"]
    ),
    "comment among the rows": CLEAN + "# the end\n",
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
}


@pytest.mark.parametrize("form", NAMED)
def test_every_way_of_saving_a_table_gives_the_same_values(read, form):
    (record,) = read(NAMED[form])
    assert record.channels == ("x", "y", "z")
    np.testing.assert_array_equal(record.values, VALUES)


@pytest.mark.parametrize("text", [BODY, BODY.replace(",", "  "), BODY.replace("\n", ",\n")])
def test_no_header(read, text):
    (record,) = read(text)
    assert record.channels is None
    np.testing.assert_array_equal(record.values, VALUES)


@pytest.mark.parametrize("index", [False, True])
def test_the_numbers_that_pandas_writes_as_a_header_are_no_frame(read, index):
    (record,) = read(pd.DataFrame(VALUES).to_csv(index=index))
    np.testing.assert_array_equal(record.values, VALUES)


def test_atlas_numbers_need_the_header_option(read):
    with pytest.raises(InputError, match=r"line 1: .* header or a frame"):
        read("2001,2002,2101\n" + BODY)
    assert read("2001,2002,2101\n" + BODY, header=True)[0].channels == ("2001", "2002", "2101")
    assert len(read("2001,2002,2101\n" + BODY, header=False)[0].values) == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "1,2\n", "line 8: expected 3 cells, found 2"),
        ("1,2\n" + BODY, "line 1: expected 3 cells, found 2"),
        (CLEAN + "1,oops,3\n", "line 8: 'oops' in column 'y' is not a number"),
        (CLEAN + "#DIV/0!,2,3\n", "line 8: '#DIV/0!' in column 'x'"),
        ("#VALUE!,2.5,3\n" + BODY, "line 1: '#VALUE!' in column 0"),
        ("x,y\n1 mV,2\n3 mV,4\n", "line 2: '1 mV' in column 'x'"),
        ("x;y\n1,234;5\n2,500;6\n", "could mark decimals or thousands"),
        ("x;y\n1.234;5\n2.500;6\n", "could mark decimals or thousands"),
        ("x;y\n0,5;1.25\n0,7;2\n", "line 2: '1.25' in column 'y'"),
        ("x,x,z\n" + BODY, "two columns are called 'x'"),
        ("x,,z\n" + BODY, "column 1 has no heading"),
        ("a,b,c,d,e\n" + BODY, "line 1: 5 headings, but the rows have 3"),
        ("acc,acc,gyro\nX,Y,Z\n" + BODY, "line 1 or line 2 could be the header"),
        ("x,y,z\n", "no row of numbers"),
        ("time,x\n0,1.5\n1,2\n0.5,3\n", "line 4: time goes backwards"),
        ("id,x\na,1\n,2\nb,3\n", "line 3: the id is missing"),
        ("id,x\na,1\na,2\nTotal,3\n", "line 4: 'Total' looks like a row of totals"),
        ("index,x\n0,1.5\n1,2\nSum,3.5\n", "line 4: 'Sum'"),
        ('id,x,y\n"a,1,2\nb,3,4\nc",5,6\nd,7,8\ne,1,2\n', "line 2: a quotation mark"),
        ("time,x\n01/02/2024,1\n02/02/2024,2\n", "time_format"),
    ],
)
def test_what_is_wrong_or_unclear_is_refused_with_its_place(read, text, message):
    with pytest.raises(InputError, match=f"series.csv.*{message}"):
        read(text)


def test_missing_values(read):
    (record,) = read("x,y\n1,\nNA,2\n#N/A,lost\n3,4\n", missing="lost")
    np.testing.assert_array_equal(record.values, [[1, np.nan], [np.nan, 2], [np.nan] * 2, [3, 4]])


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_long_table_with_interleaved_ids(tmp_path, suffix):
    path = tmp_path / f"long.{suffix}"
    getattr(LONG.iloc[[0, 3, 1, 4, 2, 5]], f"to_{suffix}")(path)
    first, second = make_reader("table", {}).read(path)
    assert (first.columns, second.columns) == (
        {"id": "007", "label": "1"},
        {"id": "7", "label": "2"},
    )
    assert first.channels == ("x", "y", "z")
    np.testing.assert_array_equal([first.values, second.values], VALUES.reshape(2, 3, 3))
    np.testing.assert_array_equal(second.times, [0, 0.5, 1])


def test_a_table_larger_than_one_block(read, monkeypatch):
    monkeypatch.setattr("dasksice.readers.table.sheets._BLOCK_CELLS", 8)
    monkeypatch.setattr("dasksice.readers.table.rows._PIECE", 10)
    records = read(LONG.to_csv(index=False))
    np.testing.assert_array_equal(np.concatenate([one.values for one in records]), VALUES)


def test_several_id_columns_and_sorting(read):
    table = FRAME.assign(who=["a"] * 6, take=[1, 1, 1, 2, 2, 2], t=[2, 1, 0, 0, 2, 1])
    first, second = read(table.to_csv(index=False), id=["who", "take"], sort=True)
    assert (first.name, second.name) == ("a_1", "a_2")
    np.testing.assert_array_equal(first.values, VALUES[[2, 1, 0]])
    np.testing.assert_array_equal(second.values, VALUES[[3, 5, 4]])


def test_an_id_that_counts_the_rows_is_an_index(read):
    (record,) = read(FRAME.to_csv(index_label="ID"))
    np.testing.assert_array_equal(record.values, VALUES)
    assert record.counts["files with an index column 'ID', left out"] == 1


def test_a_column_that_changes_is_kept_for_each_frame(read):
    (record,) = read(FRAME.assign(y2=[1, 1, 2, 2, "", 2]).to_csv(index=False), columns="Y2")
    assert record.channels == ("x", "y", "z")
    assert record.frame_columns["y2"].tolist() == ["1", "1", "2", "2", "", "2"]


@pytest.mark.parametrize(
    ("name", "stamps", "options"),
    [
        ("time_ms", [0, 500], {}),
        ("Time [µs]", [0, 500_000], {}),
        ("timestamp", [1_700_000_000_000, 1_700_000_000_500], {}),
        ("clock", [0, 500], {"time": "clock", "time_unit": "ms"}),
        ("clock", [0, 0.5], {"time": 0}),
        ("time", ["23:59:01", "23:59:01.5"], {}),
        ("datetime", ["2024-03-31T01:59:59.5+01:00", "2024-03-31T03:00:00+02:00"], {}),
        ("time", ["1/2/24 3.0", "1/2/24 3.5"], {"time_format": "%d/%m/%y %S.%f"}),
    ],
)
def test_time_stamps_become_seconds(read, name, stamps, options):
    (record,) = read(pd.DataFrame({name: stamps, "x": [1.5, 2.5]}).to_csv(index=False), **options)
    assert record.channels == ("x",)
    assert np.diff(record.times) == pytest.approx(0.5)


def test_parquet_time_stamps(tmp_path):
    stamps = pd.date_range("2024-01-01", periods=6, freq="20ms", tz="Europe/Paris")
    FRAME.assign(time=stamps).to_parquet(tmp_path / "a.parquet")
    (record,) = make_reader("table", {}).read(tmp_path / "a.parquet")
    np.testing.assert_allclose(np.diff(record.times), 0.02, atol=1e-6)


def test_guessing_can_be_turned_off(read):
    text = "T,class,x\n36.5,1,2\n36.4,2,3\n"
    assert read(text, time=False)[0].channels == ("T", "x")
    assert read(text, guess=False)[0].channels == ("T", "class", "x")
    assert read(text, guess=False, ignore=["t", 2])[0].channels == ("class",)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (FRAME.T.to_csv(header=False, index=False), None),
        (FRAME.T.to_csv(header=False), ("x", "y", "z")),
        (FRAME.T.to_csv(), ("x", "y", "z")),
        (pd.DataFrame(VALUES.T).to_csv(), None),
    ],
)
def test_a_row_for_each_channel(read, text, names):
    (record,) = read(text, rows="channels")
    assert record.channels == names
    np.testing.assert_array_equal(record.values, VALUES)


def test_too_many_columns_are_refused(read):
    with pytest.raises(InputError, match="past the limit"):
        read("1," * 200_000 + "1\n")


LABELS = "id,label,age\n007,a b,8.5\n012,,9\n"


@pytest.mark.parametrize(
    "text",
    [
        LABELS,
        "\ufeff" + LABELS.replace("\n", "\r\n"),
        "Our study,,\n,,\n" + LABELS + ",,\n",
        "# a note\n" + LABELS.replace(",", "\t").replace("\t\t", "\tn/a\t"),
        LABELS.replace(",", " ; "),
        'id label age\n007 "a b" 8.5\n012 NA 9\n',
    ],
)
def test_label_tables_as_people_save_them(tmp_path, text):
    (path := tmp_path / "labels.txt").write_bytes(text.encode())
    assert read_labels(path) == {"id": ["007", "012"], "label": ["a b", ""], "age": ["8.5", "9"]}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_or_refused(tmp_path, encoding):
    (path := tmp_path / "a.csv").write_text("label,°C,y\ncafé,1.5,2\ncafé,3,4\n", encoding)
    for reading in (make_reader("table", {}).read, read_labels):
        with pytest.raises(InputError, match=r"a\.csv: not UTF-8 text .* save it as UTF-8"):
            reading(path)
    (record,) = make_reader("table", {"encoding": encoding}).read(path)
    assert (record.channels, record.columns) == (("°C", "y"), {"label": "café"})


def test_a_workbook_and_an_unknown_encoding_are_refused(tmp_path):
    (path := tmp_path / "labels.xlsx").write_bytes(b"PK")
    with pytest.raises(InputError, match="save its sheet as CSV"):
        read_labels(path)
    with pytest.raises(InputError, match="'ansy' is not an encoding"):
        make_reader("table", {"encoding": "ansy"})


@st.composite
def garbled(draw, content):
    data = bytearray(content[: draw(st.integers(0, len(content))) or None])
    for _ in range(draw(st.integers(0, 6))):
        at = draw(st.integers(0, len(data)))
        junk = st.one_of(
            st.binary(max_size=4), st.text(',;\t\n"#. -e9', max_size=4).map(str.encode)
        )
        data[at : at + draw(st.integers(0, 8))] = draw(junk)
    return bytes(data)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", NAMED["title"].encode(), {}),
        ("a.csv", NAMED["decimal commas"].encode(), {}),
        ("a.1D", NAMED["Athena"].encode(), {}),
        ("a.csv", LONG.to_csv().encode(), {}),
        ("a.csv", FRAME.T.to_csv().encode(), {"rows": "channels"}),
        ("a.parquet", LONG.to_parquet(), {}),
    ],
    ids=["title", "commas", "athena", "long", "transposed", "parquet"],
)
@given(data=st.data())
def test_a_garbled_file_is_read_or_refused_by_name(tmp_path_factory, name, content, options, data):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(data.draw(garbled(content)))
    for reading in (
        lambda: list(make_reader("table", options).read(path)),
        lambda: read_labels(path),
    ):
        try:
            reading()
        except InputError as error:
            assert name in str(error)
