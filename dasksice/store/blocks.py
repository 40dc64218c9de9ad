"""Blocks: Zarr arrays of one uncompressed chunk, each written whole by one task.

Zarr's own writer puts the metadata first, and reads a missing chunk as zeros. Here the metadata
comes last and holds the chunk's checksum and its own, so it doubles as the completion record.
"""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from dasksice.errors import RunError
from dasksice.store import files
from dasksice.store.fingerprints import checksum, is_sound, sealed

# A jump over fewer bytes than this costs more than reading them.
_SMALLEST_JUMP = 2**17


class DamagedBlock(RunError):
    """A block is missing, or is not what was written."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.url = url

    def __str__(self) -> str:
        return f"{self.url} is damaged or missing"


@dataclass(frozen=True)
class Block:
    """The location of one array. It is all that a task carries; NumPy can read it directly."""

    url: str

    @property
    def name(self) -> str:
        return self.url.rsplit("/", 1)[-1]

    def write(self, array: np.ndarray, notes: Mapping[str, Any] | None = None) -> None:
        array = np.asarray(array, order="C")
        files.write_bytes(self._chunk(array.ndim), _bytes_of(array))
        record: dict[str, Any] = {
            "zarr_format": 3,
            "node_type": "array",
            "shape": array.shape,
            "data_type": array.dtype.name,
            "chunk_grid": {
                "name": "regular",
                "configuration": {"chunk_shape": [max(size, 1) for size in array.shape]},
            },
            "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
            "fill_value": array.dtype.type(0).item(),
            "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}],
        }
        record["attributes"] = sealed({"checksum": checksum(array), "notes": notes or {}}, record)
        files.write_bytes(f"{self.url}/zarr.json", json.dumps(record).encode())

    def notes(self) -> dict[str, Any] | None:
        """What the writer noted, or None unless the block is finished and has its full size."""
        try:
            shape, dtype, attributes = self._record()
            whole = files.size(self._chunk(len(shape))) == math.prod(shape) * dtype.itemsize
        except (DamagedBlock, FileNotFoundError):
            return None
        return attributes["notes"] if whole else None

    def is_finished(self) -> bool:
        return self.notes() is not None

    def read(self) -> np.ndarray:
        shape, dtype, attributes = self._record()
        array = np.empty(shape, dtype)
        self._fill(array, 0)
        if checksum(array) != attributes["checksum"]:
            raise DamagedBlock(self.url)
        return array

    def read_rows(
        self, rows: np.ndarray, checksums: np.ndarray, shape: tuple[int, ...]
    ) -> Iterator[np.ndarray]:
        """These ascending float32 rows of `shape` alone, each checked against its own checksum."""
        row_bytes = 4 * math.prod(shape)
        jumps = np.flatnonzero((np.diff(rows) - 1) * row_bytes > _SMALLEST_JUMP) + 1
        for run, sums in zip(np.split(rows, jumps), np.split(checksums, jumps), strict=True):
            stretch = np.empty((run[-1] + 1 - run[0], *shape), np.float32)
            self._fill(stretch, int(run[0]) * row_bytes)
            for row, expected in zip(run - run[0], sums, strict=True):
                if checksum(stretch[row]) != expected:
                    raise DamagedBlock(self.url)
                yield stretch[row]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.read(), dtype)

    def _chunk(self, dimensions: int) -> str:
        return f"{self.url}/c" + ".0" * dimensions

    def _record(self) -> tuple[list[int], np.dtype, dict[str, Any]]:
        try:
            record = files.read_json(f"{self.url}/zarr.json")
            if not is_sound(attributes := record.pop("attributes"), record):
                raise DamagedBlock(self.url)
            return record["shape"], np.dtype(record["data_type"]), attributes
        except (AttributeError, FileNotFoundError, KeyError, TypeError, ValueError):
            raise DamagedBlock(self.url) from None

    def _fill(self, array: np.ndarray, start: int) -> None:
        with suppress(FileNotFoundError):
            if files.read_into(self._chunk(array.ndim), _bytes_of(array), start) == array.nbytes:
                return
        raise DamagedBlock(self.url)


@dataclass(frozen=True, eq=False)
class Blocks(Mapping[str, np.ndarray]):
    """Named arrays that stay on disk until they are looked up."""

    named: Mapping[str, Block]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.named[name].read()

    def __iter__(self) -> Iterator[str]:
        return iter(self.named)

    def __len__(self) -> int:
        return len(self.named)


def _bytes_of(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data
