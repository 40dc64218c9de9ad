"""The values of a sequence store: long flat arrays, each written once by one task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import zarr
from zarr.codecs import BloscCodec

from dasksice.errors import InputError
from dasksice.store.fingerprints import checksum

CHUNK_VALUES = 2**18
READ_AGAIN = "ingest the data again or, if this is in the cache, run `dasksice cache prune --all`"

_FAST_CODEC = BloscCodec(cname="lz4", clevel=1, shuffle="shuffle")

# Where each sequence lies. A series has two dimensions, and 0 for its third.
ENTRY = np.dtype(
    [("part", "S32"), ("offset", "i8"), ("shape", "i8", 3), ("checksum", "u8"), ("contour", "u8")]
)


def write_part(url: str, part: str, sequences: Sequence[np.ndarray]) -> np.ndarray:
    """Write sequences of one dtype as a new part, unseen until a commit lists these entries."""
    entries = np.zeros(len(sequences), ENTRY)
    entries["part"] = part
    entries["offset"] = np.cumsum([0] + [sequence.size for sequence in sequences[:-1]])
    entries["shape"] = [(*sequence.shape, 0)[:3] for sequence in sequences]
    _hash(entries, sequences)
    values = np.concatenate([sequence.ravel() for sequence in sequences])
    zarr.create_array(
        f"{url}/parts/{part}",
        data=values,
        chunks=(min(CHUNK_VALUES, len(values)),),
        compressors=_FAST_CODEC if _would_shrink(values) else None,
        config={"write_empty_chunks": True},
    )
    return entries


def _would_shrink(values: np.ndarray) -> bool:
    """Doubles shrink only if they were widened from something smaller, leaving bytes of zeros."""
    sample = values[:: len(values) // 256 + 1]
    return values.dtype != np.float64 or bool((sample.astype(np.float32) == sample).all())


def window_entries(
    entry: np.ndarray, sequence: np.ndarray, starts: np.ndarray, length: int
) -> np.ndarray:
    """Entries for windows of a stored sequence. They share its values, however they overlap."""
    entries = np.full(len(starts), entry)
    entries["offset"] += starts * sequence.shape[1]
    entries["shape"][:, 0] = length
    _hash(entries, [sequence[start : start + length] for start in starts])
    return entries


def _hash(entries: np.ndarray, sequences: Sequence[np.ndarray]) -> None:
    """A series' contour is where each channel rises, which no change of unit or zero alters."""
    entries["checksum"] = [checksum(one) for one in sequences]
    entries["contour"] = [
        checksum(one[1:] > one[:-1] if one.ndim == 2 else one) for one in sequences
    ]


def sizes(entries: np.ndarray) -> np.ndarray:
    """The number of values in each sequence."""
    return np.maximum(entries["shape"], 1).prod(axis=1)


@dataclass(frozen=True, eq=False)
class Rows:
    """The whereabouts of some stored sequences: all that a task needs to carry to read them."""

    url: str
    entries: np.ndarray

    def __len__(self) -> int:
        return len(self.entries)

    def read(self) -> list[np.ndarray]:
        """The sequences, each checked against its checksum."""
        sequences: dict[int, np.ndarray] = {}
        for run in self._runs():
            sequences.update(zip(run.tolist(), self._read_run(self.entries[run]), strict=True))
        return [sequences[position] for position in range(len(self))]

    def _runs(self) -> Iterator[np.ndarray]:
        """Positions of entries that lie close enough together to be read in one slice."""
        order = np.lexsort((self.entries["offset"], self.entries["part"]))
        entries = self.entries[order]
        gaps = entries["offset"][1:] - (entries["offset"] + sizes(entries))[:-1]
        apart = (entries["part"][1:] != entries["part"][:-1]) | (gaps > CHUNK_VALUES)
        yield from (run for run in np.split(order, np.flatnonzero(apart) + 1) if len(run))

    def _read_run(self, entries: np.ndarray) -> Iterator[np.ndarray]:
        part = f"{self.url}/parts/{entries['part'][0].decode()}"
        damaged = f"{part} is damaged or missing; {READ_AGAIN}"
        starts = entries["offset"] - entries["offset"][0]
        stops = starts + sizes(entries)
        span = slice(int(entries["offset"][0]), int(entries["offset"][0] + stops.max()))
        try:
            values = np.asarray(zarr.open_array(part, mode="r", zarr_format=3)[span])
        except (FileNotFoundError, RuntimeError, ValueError) as error:
            raise InputError(damaged) from error
        for entry, start, stop in zip(entries, starts, stops, strict=True):
            sequence = values[start:stop].reshape([size for size in entry["shape"] if size])
            if checksum(sequence) != entry["checksum"]:
                raise InputError(damaged)
            yield sequence
