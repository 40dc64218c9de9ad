"""MATLAB files, through SciPy up to version 7 and through h5py for version 7.3."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

import numpy as np

from dasksice.readers.arrays import ArrayReader, Variable, opened_as
from dasksice.readers.base import Record
from dasksice.readers.limits import MAX_VALUES, check_count
from dasksice.readers.mat_elements import sound_bytes

# An array, a cell array as a list of trees, or a struct as a dict of them.
Tree = np.ndarray | list["Tree"] | dict[str, "Tree"]


class MatReader(ArrayReader):
    """Arrays, cell arrays of sequences, and structs, whose fields are named `struct.field`."""

    format: Literal["mat"] = "mat"

    patterns = ("*.mat",)

    def read(self, path: Path) -> Iterator[Record]:
        return self.records(path, load_variables(path))


def load_variables(path: Path) -> dict[str, Variable]:
    """The file's variables, with each field of a struct or of many structs as one of its own."""
    from scipy.io.matlab import loadmat, matfile_version

    with opened_as("MATLAB", path):
        with path.open("rb") as file:
            version, _ = matfile_version(file)
        if version == 2:
            return dict(_flatten("", _load_hdf5(path)))
        data = BytesIO(sound_bytes(path) if version == 1 else path.read_bytes())
        loaded = {name: value for name, value in loadmat(data).items() if name[:2] != "__"}
        return dict(_flatten("", {name: _from_scipy(value) for name, value in loaded.items()}))


def _from_scipy(value: Any) -> Tree:
    if not isinstance(value, np.ndarray):
        return np.empty(0)
    if value.dtype.names:
        fields = value.dtype.names
        structs: list[Tree] = [
            {field: _from_scipy(one[field]) for field in fields} for one in value.ravel("F")
        ]
        return structs[0] if len(structs) == 1 else structs
    if value.dtype.hasobject:
        return [_from_scipy(cell) for cell in value.ravel("F")]
    return np.strings.rstrip(value) if value.dtype.kind == "U" else value


def _load_hdf5(path: Path) -> Tree:
    import h5py

    size = 0

    def convert(node: Any) -> Tree:
        nonlocal size
        if isinstance(node, h5py.Group):
            return {name: convert(child) for name, child in node.items() if name[0] != "#"}
        if node.attrs.get("MATLAB_empty"):
            return np.empty(0)
        size += node.size
        check_count(path, size, "values", MAX_VALUES)
        # MATLAB writes column by column, so HDF5 sees the axes reversed.
        values = np.asarray(node[()]).T
        if h5py.check_ref_dtype(node.dtype):
            return [convert(file[reference]) for reference in values.ravel("F")]
        if node.attrs.get("MATLAB_class") == b"char":
            return np.array(["".join(map(chr, row)).rstrip() for row in values])
        return values

    with h5py.File(path, "r") as file:
        return convert(file)


def _flatten(name: str, tree: Any) -> Iterator[tuple[str, Variable]]:
    if isinstance(tree, list) and tree and all(isinstance(cell, dict) for cell in tree):
        tree = {field: [cell.get(field, np.empty(0)) for cell in tree] for field in tree[0]}
    if isinstance(tree, dict):
        for field, value in tree.items():
            yield from _flatten(f"{name}.{field}".removeprefix("."), value)
    elif isinstance(tree, np.ndarray):
        yield name, tree
    elif all(isinstance(cell, np.ndarray) for cell in tree):
        scalars = all(cell.size == 1 for cell in tree)
        yield name, np.array([cell.item() for cell in tree]) if scalars else tree
