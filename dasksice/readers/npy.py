"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import IO, Literal
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from dasksice.errors import InputError
from dasksice.readers.arrays import ArrayReader, Variable, opened_as
from dasksice.readers.base import Record
from dasksice.readers.limits import MAX_FILE_BYTES, MAX_VALUES, check_count

_SMALL_BYTES = 2**20


class NumpyReader(ArrayReader):
    """One array, named arrays, or the packed form: `frames` cut at `offsets`, plus columns."""

    format: Literal["numpy"] = "numpy"

    patterns = ("*.npy", "*.npz")

    def read(self, path: Path) -> Iterator[Record]:
        with opened_as("NumPy", path):
            arrays = _load(path)
        variables: dict[str, Variable] = {**arrays}
        reader = self
        if self.key in (None, "frames") and {"frames", "offsets"} <= arrays.keys():
            variables["frames"] = _unpack(path, arrays["frames"], arrays["offsets"])
            reader = self.model_copy(update={"key": "frames"})
        return reader.records(path, variables)


def _load(path: Path) -> dict[str, np.ndarray]:
    if path.suffix.lower() != ".npz":
        with path.open("rb") as file:
            return {"": _read_array(path, file, path.stat().st_size)}
    arrays = {}
    with ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        size = sum(member.file_size for member in members)
        check_count(path, size, "unpacked bytes", MAX_FILE_BYTES)
        for member in members:
            name = member.filename.removesuffix(".npy")
            with archive.open(member) as packed:
                arrays[name] = _read_array(f"{path}, array {name!r}", packed, member.file_size)
    return arrays


def _read_array(place: object, file: IO[bytes], size: int) -> np.ndarray:
    """Read one array, once its header proves to describe what the file holds."""
    major, _ = npy.read_magic(file)
    read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, fortran_order, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"{place}: holds pickled objects, which are never loaded; "
            "save sequences of unequal length as `frames` and `offsets`, and labels as strings"
        )
    check_count(place, prod(shape), "values", MAX_VALUES)
    needed, held = prod(shape) * dtype.itemsize, size - file.tell()
    if needed != held:
        raise InputError(f"{place}: shape {shape} needs {needed:,} bytes, but there are {held:,}")
    if needed > _SMALL_BYTES:
        file.seek(0)
        return npy.read_array(file)
    # Parsing the header again would double the cost of a small file.
    values = np.frombuffer(bytearray(file.read()), dtype)
    return values.reshape(shape, order="F" if fortran_order else "C")


def _unpack(path: Path, frames: np.ndarray, offsets: np.ndarray) -> list[np.ndarray]:
    total = len(frames) if frames.ndim else 0
    if not (
        offsets.ndim == 1
        and offsets.dtype.kind in "iu"
        and len(offsets) > 1
        and (offsets[0], offsets[-1]) == (0, total)
        and (offsets[1:] > offsets[:-1]).all()
    ):
        raise InputError(f"{path}: offsets must be integers that rise from 0 to {total:,} frames")
    return np.split(frames, offsets[1:-1])
