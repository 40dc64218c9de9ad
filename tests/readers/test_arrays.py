import os
import struct
from pathlib import Path

import numpy as np
import pytest
import sample_files as files
import scipy.io
from numpy.lib import format as npy
from numpy.testing import assert_array_equal
from sample_files import numbers, read

from dasksice.errors import InputError
from dasksice.readers.mat import load_variables


def test_the_packed_form_is_cut_at_its_offsets(tmp_path):
    first, second = read("numpy", files.npz(tmp_path))
    assert_array_equal(first.values, numbers(5, 3)[:2])
    assert_array_equal(second.values, numbers(5, 3)[2:])
    assert second.columns == {"label": "down"}


@pytest.mark.parametrize("writer", [files.mat, files.mat73])
def test_matlab_cells_are_sequences_and_vectors_are_columns(writer, tmp_path):
    first, second = read("mat", writer(tmp_path))
    assert_array_equal(second.values, numbers(5, 3)[2:])
    assert first.columns == {"label": 1, "site": "nyu"}


def test_axes_must_be_given_where_they_are_not_evident(tmp_path):
    np.savez(path := tmp_path / "stack.npz", x=numbers(4, 6, 3), y=[1, 2, 1, 2])
    with pytest.raises(InputError, match=r"cannot tell the axes of shape \(4, 6, 3\)"):
        read("numpy", path)
    records = read("numpy", path, axes="nct", scale=2)
    assert_array_equal(records[3].values, 2 * numbers(4, 6, 3)[3].T)
    assert records[3].columns == {"y": 2}


def test_one_of_several_arrays_must_be_chosen(tmp_path):
    np.savez(path := tmp_path / "two.npz", rest=numbers(4, 3), task=numbers(5, 3))
    with pytest.raises(InputError, match="set key to one of rest, task"):
        read("numpy", path)
    assert [record.name for record in read("numpy", path, key="*")] == ["rest", "task"]
    assert_array_equal(read("numpy", path, key="task")[0].values, numbers(5, 3))


@pytest.mark.parametrize("save", [np.save, np.savez])
def test_nothing_is_unpickled(save, tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    save(tmp_path / "objects", np.array([Marker()]))
    with pytest.raises(InputError, match="pickled objects, which are never loaded"):
        read("numpy", next(tmp_path.iterdir()))
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    ("shape", "message"), [((10**6, 10**6), "past the limit"), ((10**8, 3), "but there are 0")]
)
def test_a_header_cannot_claim_more_than_the_file_holds(shape, message, tmp_path):
    with (path := tmp_path / "hollow.npy").open("wb") as file:
        npy.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    with pytest.raises(InputError, match=message):
        read("numpy", path)


@pytest.mark.parametrize(
    ("old", "new"),
    [((9, 48), (99, 48)), ((5, 8, 2, 1), (5, 8, 10**9, 1))],
    ids=["type that crashes SciPy", "billion cells"],
)
def test_damaged_matlab_elements_never_reach_scipy(old, new, tmp_path):
    path = files.mat(tmp_path)
    before, after = (struct.pack(f"{len(words)}I", *words) for words in (old, new))
    path.write_bytes(path.read_bytes().replace(before, after, 1))
    with pytest.raises(InputError, match="parts do not fit its type and shape"):
        read("mat", path)


def test_files_written_by_matlab_itself_pass_the_check():
    paths = sorted((Path(scipy.io.__file__).parent / "matlab/tests/data").glob("test*_[67].*.mat"))
    if not paths:
        pytest.skip("this SciPy comes without its sample files")
    loaded = {path.name: load_variables(path) for path in paths}
    assert_array_equal(loaded["testmatrix_6.1_SOL2.mat"]["testmatrix"][0], [1, 2, 3, 4, 5])
