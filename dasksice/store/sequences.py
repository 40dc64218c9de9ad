"""The sequence store: parts that hold the values, and an index that a commit swaps in whole."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import zarr

from dasksice.errors import InputError
from dasksice.features.schema import Schema
from dasksice.store import files
from dasksice.store.fingerprints import fingerprint, is_sound, sealed
from dasksice.store.parts import ENTRY, READ_AGAIN, Rows

FORMAT = "dasksice-sequences"
FORMAT_VERSION = 1

_ENTRY_NUMBERS = ("offset", "shape", "checksum", "contour")


@dataclass(frozen=True, eq=False)
class SequenceStore:
    """A store's index, in memory. Values stay on disk until `rows(...).read()`.

    `table` has a row a sequence and a unique text `id` column; a missing text value is "".
    `counts` tallies what cleaning dropped or filled; `origin` records how the store was made.
    """

    url: str
    schema: Schema
    entries: np.ndarray
    table: pd.DataFrame
    counts: Mapping[str, int]
    origin: Mapping[str, Any]

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def checksums(self) -> np.ndarray:
        """A hash of each sequence's content."""
        return self.entries["checksum"]

    def summary(self) -> dict[str, Any]:
        """The store's size, layout and cleaning counts, as JSON values."""
        frames, skeleton = self.entries["shape"][:, 0], self.schema.skeleton
        return {
            "sequences": len(self),
            "frames": int(frames.sum()),
            "channels": len(self.schema.channels),
            "shortest": int(frames.min()),
            "longest": int(frames.max()),
            "skeleton": skeleton and skeleton.name,
            "columns": list(self.table),
            "counts": dict(self.counts),
        }

    def lots(self, positions: np.ndarray) -> np.ndarray:
        """Keys to draw these rows by: the same in any units, and shared only by exact copies."""
        entries = self.entries[positions]
        distinct = entries["contour"][np.unique(entries["checksum"], return_index=True)[1]]
        contours, counts = np.unique(distinct, return_counts=True)
        shared = np.isin(entries["contour"], contours[counts > 1])
        return np.where(shared, entries["checksum"], entries["contour"])

    def rows(self, positions: np.ndarray | slice = slice(None)) -> Rows:
        return Rows(self.url, self.entries[positions])

    @classmethod
    def open(cls, location: files.Location) -> "SequenceStore":
        url = files.absolute(location)
        header = read_header(url)
        if header is None:
            raise InputError(f"{url} is not a sequence store; make one with `dasksice ingest`")
        if header.get("version", 0) > FORMAT_VERSION:
            raise InputError(f"{url} was written by a later dasksice; upgrade to open it")
        if not is_sound(header):
            raise InputError(f"{url}/zarr.json is damaged; {READ_AGAIN}")
        damaged = f"the index of {url} is damaged; {READ_AGAIN}"
        try:
            arrays = {
                name: np.asarray(
                    zarr.open_array(f"{url}/indexes/{header['index']}/{name}", mode="r")[:]
                )
                for name in header["arrays"]
            }
        except (FileNotFoundError, RuntimeError, ValueError) as error:
            raise InputError(damaged) from error
        if _index_checksum(arrays) != header["checksum"]:
            raise InputError(damaged)
        entries = np.zeros(len(arrays["offset"]), ENTRY)
        entries["part"] = np.array(header["parts"])[arrays["part"]]
        for name in _ENTRY_NUMBERS:
            entries[name] = arrays[name]
        return cls._of(url, header, entries, arrays)

    def write_index(self, index: str) -> tuple["SequenceStore", dict[str, Any]]:
        """Write the index. Returns the store as it will read back, and the header that lists it."""
        parts, part_numbers = np.unique(self.entries["part"], return_inverse=True)
        arrays = {name: self.entries[name] for name in _ENTRY_NUMBERS}
        arrays["part"] = part_numbers
        arrays |= {f"column{n}": _storable(self.table[name]) for n, name in enumerate(self.table)}
        for name, values in arrays.items():
            url = f"{self.url}/indexes/{index}/{name}"
            zarr.create_array(url, data=values, chunks=values.shape)
        header = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "index": index,
            "arrays": list(arrays),
            "checksum": _index_checksum(arrays),
            "parts": [part.decode() for part in parts],
            "columns": list(self.table),
            "schema": self.schema.model_dump(mode="json"),
            "counts": dict(self.counts),
            "origin": dict(self.origin),
        }
        return SequenceStore._of(self.url, header, self.entries, arrays), sealed(header)

    @classmethod
    def _of(
        cls, url: str, header: Mapping[str, Any], entries: np.ndarray, arrays: Mapping[str, Any]
    ) -> "SequenceStore":
        columns = {name: arrays[f"column{n}"].tolist() for n, name in enumerate(header["columns"])}
        schema = Schema.parse(header["schema"], url)
        return cls(url, schema, entries, pd.DataFrame(columns), header["counts"], header["origin"])


def read_header(url: str) -> dict[str, Any] | None:
    """The attributes of the store at `url`, or None if there is none."""
    return files.read_group(url, FORMAT)


def _storable(column: pd.Series) -> np.ndarray:
    values = column.infer_objects().to_numpy()
    if values.dtype.kind in "biuf":
        return values
    return np.array(column.astype("string").fillna("").tolist(), np.dtypes.StringDType())


def _index_checksum(arrays: Mapping[str, np.ndarray]) -> str:
    return fingerprint(
        {
            name: values if values.dtype.kind in "biuf" else values.tolist()
            for name, values in arrays.items()
        }
    )
