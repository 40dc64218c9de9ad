"""What every reader promises: one file in, its sequences out."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np

from dasksice.features.schema import Schema
from dasksice.features.skeletons import Skeleton
from dasksice.options import Options


@dataclass(frozen=True)
class Record:
    """One sequence as its file holds it, before any cleaning.

    `values` is (frames, channels), (frames, joints, coordinates) or, for an image,
    (height, width, channels). `name` tells apart the sequences of one file, and is empty when
    there is only one. `columns` go to the table; `counts` tally what the reader left out.
    `times` has a time stamp for each frame, and each of `frame_columns`, such as a "label" that
    changes along a recording, has a text for each frame, which is "" where there is none.
    """

    values: np.ndarray
    name: str = ""
    columns: Mapping[str, str | int | float] = field(default_factory=dict)
    channels: tuple[str, ...] | None = None
    skeleton: Skeleton | None = None
    times: np.ndarray | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    frame_columns: Mapping[str, np.ndarray] = field(default_factory=dict)


class Reader(Options):
    """One input format. An instance holds the format's options and travels to workers."""

    format: str

    # The file names that a folder is searched for, without regard to case.
    patterns: ClassVar[tuple[str, ...]]
    # How the names end, in lower case, of second copies that are read only if nothing else is.
    copies: ClassVar[tuple[str, ...]] = ()
    kind: ClassVar[Literal["series", "image"]] = "series"

    @abstractmethod
    def read(self, path: Path) -> Iterator[Record]:
        """Yield the file's sequences, or raise an `InputError` naming file, line and cause."""

    def companions(self, path: Path) -> list[Path]:
        """The other files that reading `path` consults, so that a cache notices their changes."""
        return []

    def select(self, found: list[str]) -> list[str]:
        """Which of the files that match `patterns` in one searched folder tree are to be read."""
        return [path for path in found if not path.lower().endswith(self.copies)] or found

    def suited_to(self, paths: Iterable[Path], expected: Schema | None) -> Self:
        """The reader, with any choice made that all these files must share."""
        return self
