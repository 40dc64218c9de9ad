"""Matrices as images with a pixel an entry, which the page scales up and labels."""

import base64
import math
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

# Orange through white to blue, which stays apart under the common kinds of colour blindness.
_STOPS = np.array([(166, 54, 3), (244, 146, 62), (250, 250, 252), (96, 158, 214), (16, 62, 140)])
_SHADES = 31
_PALETTE = np.column_stack(
    [np.interp(np.linspace(0, 4, 2 * _SHADES + 1), range(5), channel) for channel in _STOPS.T]
).astype(np.uint8)

_LARGEST_CELL, _LARGEST_FONT, _SMALLEST_LABEL = 72, 13, 8  # Pixels.
_LONGEST_NAME = 28
_LETTER = 0.62  # A generous width, in font sizes.


class Mark(NamedTuple):
    """A cell with a tooltip, and with `text` if there is room. A `dark` one takes white ink."""

    row: int
    column: int
    text: str
    tooltip: str
    dark: bool


class Band(NamedTuple):
    """Neighbouring rows that share a name."""

    name: str
    start: int
    size: int


@dataclass(frozen=True, eq=False)
class HeatMap:
    """A square of `shades` from -1 (orange) to 1 (blue), drawn at most `room` pixels wide."""

    shades: np.ndarray
    names: Sequence[str]
    room: int
    marks: Sequence[Mark] = ()

    @property
    def cell(self) -> float:
        """In whole pixels where possible, so that all cells come out the same size."""
        exact = self.room / len(self.shades)
        return min(int(exact), _LARGEST_CELL) if exact >= _SMALLEST_LABEL else round(exact, 3)

    @property
    def side(self) -> float:
        return round(self.cell * len(self.shades), 1)

    @property
    def font(self) -> float:
        is_dense = not self._is_banded and self.cell >= _SMALLEST_LABEL
        return min(self.cell, _LARGEST_FONT) if is_dense else 11

    @property
    def bands(self) -> list[Band]:
        """Those that are tall enough to be named, or else a row in every few."""
        if not self._is_banded and self.cell < _SMALLEST_LABEL:
            rows = range(0, len(self.names), math.ceil(2 * _LARGEST_FONT / self.cell))
            return [Band(_shortened(self.names[row]), row, 1) for row in rows]
        bands, start = [], 0
        for name, run in groupby(self.names):
            bands.append(Band(_shortened(name), start, len(list(run))))
            start += bands[-1].size
        return [band for band in bands if band.size * self.cell >= _SMALLEST_LABEL]

    @property
    def margin(self) -> int:
        """Room for the names, to the left and above."""
        longest = max((len(band.name) for band in self.bands), default=0)
        return round(longest * _LETTER * self.font) + 10

    @property
    def has_level_names(self) -> bool:
        """Whether every name fits above its columns without being turned."""
        return all(len(name) * _LETTER * self.font <= n * self.cell for name, _, n in self.bands)

    @property
    def rules(self) -> list[int]:
        """Where lines help the eye across: between bands, or else after every few rows."""
        if self._is_banded:
            return [band.start for band in self.bands if band.start]
        step = 1 if self.cell >= 20 else 5 if self.cell >= _SMALLEST_LABEL else len(self.shades)
        return list(range(step, len(self.shades), step))

    @property
    def image(self) -> str:
        return image_url(self.shades)

    @property
    def _is_banded(self) -> bool:
        return len(set(self.names)) < len(self.names)


def _shortened(name: str) -> str:
    """Long names often differ only at one end, so it is the middle that goes."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def signed_root(values: np.ndarray, largest: float) -> np.ndarray:
    """Shades that keep small values visible beside the `largest`."""
    return np.sign(values) * np.sqrt(np.minimum(np.abs(values) / (largest or 1), 1))


def image_url(shades: np.ndarray) -> str:
    """A PNG with a palette, as a data URL."""
    height, width = shades.shape
    lines = np.zeros((height, 1 + width), np.uint8)  # Each starts with its filter, 0 for none.
    lines[:, 1:] = np.rint((shades + 1) * _SHADES)
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 3, 0, 0, 0),
        b"PLTE" + _PALETTE.tobytes(),
        b"IDAT" + zlib.compress(lines.tobytes()),
        b"IEND",
    )
    png = b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
    return "data:image/png;base64," + base64.b64encode(png).decode()
