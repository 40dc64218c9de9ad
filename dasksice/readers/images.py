"""Photographs and scans, by Pillow: upright, opaque, and all grey or all colour."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveInt

from dasksice.errors import InputError, require
from dasksice.features.schema import Schema
from dasksice.readers.arrays import opened_as
from dasksice.readers.base import Reader, Record
from dasksice.readers.limits import MAX_PIXELS, check_count

GREY, RGB = ("grey",), ("red", "green", "blue")
MAX_TILES = 100_000
_TIFF_PLANES = 284

# Pillow knows many more, and runs another program for one of them.
_DECODERS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_SUFFIXES = ("png", "jpg", "jpeg", "tif", "tiff", "bmp", "gif", "webp", "pgm", "ppm")


class ImageReader(Reader):
    """One image a file, or one for each of its tiles.

    colour: "auto" is "grey" if every file is, and otherwise "rgb"; a model or an existing store
        keeps its own choice.
    longest_side: larger images are shrunk to this many pixels.
    tile: cut each image into squares of this side, from the top left, and drop the remainder.
    """

    format: Literal["images"] = "images"
    colour: Literal["auto", "grey", "rgb"] = "auto"
    longest_side: PositiveInt | None = None
    tile: PositiveInt | None = None

    patterns = tuple(f"*.{suffix}" for suffix in _SUFFIXES)
    kind = "image"

    def suited_to(self, paths: Iterable[Path], expected: Schema | None) -> Self:
        require("PIL", "images")
        if self.colour != "auto":
            return self
        if expected:
            grey = len(expected.channels) == 1 and expected.channels[0] not in RGB
        else:
            grey = not any(map(_has_colour, paths))
        return self.model_copy(update={"colour": "grey" if grey else "rgb"})

    def read(self, path: Path) -> Iterator[Record]:
        with _opened(path) as image:
            grey = _is_grey(image) if self.colour == "auto" else self.colour == "grey"
            counts = {
                "colour images made grey": int(grey and not _is_grey(image)),
                "images of several pages, of which the first was read": int(
                    getattr(image, "is_animated", False)
                ),
            }
            pixels = self._pixels(path, image, grey)
        counts = {what: count for what, count in counts.items() if count}
        if self.tile is None:
            yield Record(pixels, channels=GREY if grey else RGB, counts=counts)
            return
        for row, column, tile in _tiles(path, pixels, self.tile):
            place: dict[str, Any] = {
                "image": f"{path.parent.name}/{path.stem}",
                "tile_row": row,
                "tile_column": column,
                "checker": (row + column) % 2,
            }
            yield Record(tile, f"{row}-{column}", place, GREY if grey else RGB, counts=counts)
            counts = {}

    def _pixels(self, path: Path, image: Any, grey: bool) -> np.ndarray:
        """(height, width, channels) of uint8; or of uint16 or float32, for such files."""
        from PIL import Image, ImageOps

        mode, bounds = image.mode, (self.longest_side or max(image.size),) * 2
        is_deep_colour = _is_deep_colour(image)
        # A JPEG can be decoded at a fraction of its size, for a fraction of the cost.
        image.draft(None, (2 * bounds[0], 2 * bounds[1]))
        ImageOps.exif_transpose(image, in_place=True)
        is_deep = mode == "F" or mode.startswith("I")
        if is_deep:
            image = Image.fromarray(np.asarray(image, np.float32))
        else:
            if image.has_transparency_data:
                white = Image.new("RGBA", image.size, "white")
                image = Image.alpha_composite(white, image.convert("RGBA"))
            image = image.convert("L" if grey else "RGB")
        # Averaging never overshoots the range, as sharper filters do.
        image.thumbnail(bounds, Image.Resampling.BOX, reducing_gap=None)
        if is_deep_colour:
            return _deep_colour(path, image.size, grey)
        pixels = np.atleast_3d(np.asarray(image))
        if mode.startswith("I"):
            if pixels.min() < 0 or pixels.max() > np.iinfo(np.uint16).max:
                raise InputError(f"{path}: integer pixels must be 0 to 65,535; save them as floats")
            pixels = pixels.round().astype(np.uint16)
        return pixels.repeat(3, axis=2) if is_deep and not grey else pixels


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """The image with only its header read."""
    pillow = require("PIL.Image", "images")
    with opened_as("image", path), pillow.open(path, formats=_DECODERS) as image:
        check_count(path, image.width * image.height, "pixels", MAX_PIXELS)
        yield image


def _is_grey(image: Any) -> bool:
    if image.mode in ("P", "PA"):
        palette = np.reshape(image.getpalette(), (-1, 3))
        return bool((palette == palette[:, :1]).all())
    return image.getbands()[0] in "1LIF"


def _is_deep_colour(image: Any) -> bool:
    """Whether it has 16 bits a colour, in a form that OpenCV reads: opaque and interleaved."""
    is_planar = getattr(image, "tag_v2", {}).get(_TIFF_PLANES) == 2
    is_deep = "RGB;16" in str(image.tile[:1])
    return is_deep and not (is_planar or image.has_transparency_data)


def _deep_colour(path: Path, size: tuple[int, int], grey: bool) -> np.ndarray:
    """The pixels, upright and at `size`, by OpenCV: Pillow keeps only their upper 8 bits."""
    opencv = require("cv2", "images")
    flags = opencv.IMREAD_ANYDEPTH | (opencv.IMREAD_GRAYSCALE if grey else opencv.IMREAD_COLOR)
    pixels = opencv.imdecode(np.fromfile(path, np.uint8), flags)
    return np.atleast_3d(opencv.resize(pixels, size, interpolation=opencv.INTER_AREA))[..., ::-1]


def _has_colour(path: Path) -> bool:
    # A bad file is reported with the others, when all are read.
    with suppress(InputError), _opened(path) as image:
        return not _is_grey(image)
    return False


def _tiles(path: Path, pixels: np.ndarray, side: int) -> Iterator[tuple[int, int, np.ndarray]]:
    height, width = pixels.shape[:2]
    if min(height, width) < side:
        raise InputError(f"{path}: {width} x {height} pixels hold no tile of side {side}")
    check_count(path, (height // side) * (width // side), "tiles", MAX_TILES)
    for row, column in np.ndindex(height // side, width // side):
        yield row, column, pixels[row * side :, column * side :][:side, :side].copy()
