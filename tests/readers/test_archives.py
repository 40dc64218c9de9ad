import os
import subprocess

import numpy as np
import pytest
import sample_files as files
from numpy.testing import assert_allclose, assert_array_equal
from sample_files import read, write

from dasksice.errors import InputError
from dasksice.readers import make_reader

AEON = """
import sys
import numpy as np
from aeon.datasets import load_from_arff_file, load_from_ts_file

for number, path in enumerate(sys.argv[2:]):
    cases, labels = (load_from_ts_file if path.endswith(".ts") else load_from_arff_file)(path)
    np.savez(f"{sys.argv[1]}/{number}.npz", *cases, labels=labels.astype(str))
"""


@pytest.mark.parametrize(
    ("format", "split", "labels"),
    [("ts", "TRAIN", ["up", "down"]), ("arff", "TEST", ["up", "far down"])],
)
def test_cases_keep_their_lengths_gaps_labels_and_split(format, split, labels, tmp_path):
    first, second = records = read(format, getattr(files, format)(tmp_path))
    assert_array_equal(first.values, [[1, 4], [2, np.nan], [3, 6]])
    assert_array_equal(second.values, [[7.5, -9], [8, 10]])
    assert [case.columns for case in records] == [{"split": split, "label": x} for x in labels]


@pytest.mark.skipif("AEON_PYTHON" not in os.environ, reason="set AEON_PYTHON to a Python with aeon")
def test_the_archive_reads_as_in_aeon(data, tmp_path):
    paths = sorted((data / "uea").glob("*/*"))
    assert len(paths) == 12
    subprocess.run([os.environ["AEON_PYTHON"], "-c", AEON, tmp_path, *paths], check=True)
    for number, path in enumerate(paths):
        expected, records = np.load(tmp_path / f"{number}.npz"), read(path.suffix[1:], path)
        for case, (record, label) in enumerate(zip(records, expected["labels"], strict=True)):
            assert_allclose(record.values.T, expected[f"arr_{case}"], rtol=5e-16)
            assert str(record.columns["label"]).lower() == label.removesuffix(".0").lower()


def test_time_stamps_become_times(tmp_path):
    lines = ["@timeStamps true", "@classLabel true 1 2", "@data", "(0,5),(2.5,6):(0,7),(2.5,8):2"]
    (record,) = read("ts", write(tmp_path / "stamped.ts", lines))
    assert_array_equal(record.values, [[5, 7], [6, 8]])
    assert_array_equal(record.times, [0, 2.5])
    assert record.columns == {"label": 2}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("@dimensions 2", "@dimensions 3", "line 10: expected 3 channels, found 2"),
        ("@equalLength false", "@equalLength true", "line 11: .* expected 3 values a channel"),
        ("1e1:down", "1e1:dwon", "line 11: .* did you mean 'down'"),
        ("4,?,6", "4,6", "line 10: channels have from 2 to 3 values"),
        ("@timeStamps false", "@timeStamps true", r"line 10: .* written \(time,value\)"),
        ("@classLabel true up down", "@classLabel false", "line 10: 'up' .* is not a number"),
    ],
)
def test_a_header_that_disagrees_with_the_rows_is_refused(old, new, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read("ts", write(tmp_path / "toy.ts", [files.TS.replace(old, new)]))


def test_the_archives_altered_copies_are_left_out():
    found = ["A_TRAIN.arff", "ADimension1_TRAIN.arff", "BDimension1_TRAIN.arff"]
    assert make_reader("arff", {}).select(found) == [found[0], found[2]]
