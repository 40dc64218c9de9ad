"""An image as a set of local feature vectors, computed a tile at a time to bound the memory."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field
from xxhash import xxh3_64_intdigest

from dasksice.errors import InputError
from dasksice.features import patches, pixels
from dasksice.features.schema import Schema
from dasksice.options import Options

Feature = Literal["derivatives", "neighbours", "sift", "opponent-sift", "colour", "channels"]
_OF_PATCHES = {"sift", "opponent-sift", "colour"}

MAX_CHANNELS = 4096
SAMPLES = 30_000
_TILE_SIDE = 256
_BLOCK_POINTS = 4096
# A sample looks at this many tiles of an image, however large that is.
_SAMPLED_TILES = 4

Region = tuple[range, range]


class Block(NamedTuple):
    """(points, features) vectors, and each point's row and column as shares of the image."""

    vectors: np.ndarray
    positions: np.ndarray


class LocalFeatures(Options):
    """The `local` table of an image descriptor: which features are joined at each grid point.

    features: left out, a grey or colour picture gets the descriptor's usual ones, and any other
        array its own "channels".
    scales: the widths of the Gaussian blurs behind "derivatives".
    radius: how far "neighbours" reach.
    sizes: the sides of the patches behind "sift", "opponent-sift" and "colour". Each size gives
        every point one more vector.
    step: the grid's spacing. Left out, it is 6 where there are patches, and 1 otherwise.
    """

    features: Annotated[tuple[Feature, ...], Field(min_length=1)] | None = None
    scales: tuple[Annotated[float, Field(ge=0, le=64)], ...] = Field((0, 1.5), min_length=1)
    radius: float = Field(2, ge=1, le=8)
    sizes: tuple[Annotated[int, Field(ge=4, le=256)], ...] = Field((16,), min_length=1)
    step: Annotated[int, Field(ge=1, le=_TILE_SIDE)] | None = None

    usual: ClassVar[tuple[Feature, ...]] = ("derivatives",)

    def chosen(self, schema: Schema) -> tuple[Feature, ...]:
        """The features for such data, or an `InputError` if one cannot apply."""
        channels = len(schema.channels)
        if is_picture(schema):
            features = tuple(dict.fromkeys(self.features or self.usual))
            if channels == 1 and "opponent-sift" in features:
                raise InputError('"opponent-sift" needs colour, and the images are grey')
            return features
        if set(self.features or ()) - {"channels"}:
            raise InputError(
                'local.features other than "channels" are for grey or colour pictures, '
                f"and each of these {schema.kind} arrays has {channels:,} channels"
            )
        if channels > MAX_CHANNELS:
            raise InputError(f"{channels:,} channels is past the limit of {MAX_CHANNELS:,} a point")
        return ("channels",)

    def names(self, schema: Schema) -> dict[Feature, list[str]]:
        """The name of each column, by feature."""
        planes = pixels.PLANES[: len(schema.channels)]

        def numbered(what: str, planes: Sequence[str], count: int) -> list[str]:
            return [f"{plane} {what} {number}" for plane in planes for number in range(count)]

        names: dict[Feature, list[str]] = {}
        for feature in self.chosen(schema):
            match feature:
                case "derivatives":
                    names[feature] = pixels.derivative_names(len(planes), self.scales)
                case "neighbours":
                    names[feature] = pixels.neighbour_names(len(planes), self.radius)
                case "sift":
                    names[feature] = numbered("SIFT", planes[:1], patches.SIFT_LENGTH)
                case "opponent-sift":
                    names[feature] = numbered("SIFT", planes, patches.SIFT_LENGTH)
                case "colour":
                    names[feature] = numbered("moment", planes, patches.MOMENTS_LENGTH)
                case "channels":
                    names[feature] = list(schema.channels)
        return names

    def widths(self, schema: Schema) -> dict[Feature, int]:
        """The number of columns, by feature."""
        return {feature: len(names) for feature, names in self.names(schema).items()}

    def blocks(
        self, image: np.ndarray, schema: Schema, region: Region | None = None
    ) -> Iterator[Block]:
        """The vectors of an image, or of a region of it. Tiling does not change them."""
        image = as_image(image, schema)
        return self._of_tiles(image, schema, self._tiles(image, schema, region))

    def sample(self, images: Sequence[np.ndarray], schema: Schema, count: int = SAMPLES) -> Block:
        """At most about `count` vectors, equally many from each image, chosen by content alone."""
        share = -(-count // len(images))
        chosen = []
        for whole, random in by_content(images):
            image = as_image(whole, schema)
            tiles = self._tiles(image, schema, None)
            tiles = [tiles[number] for number in random.permutation(len(tiles))[:_SAMPLED_TILES]]
            found = _joined(list(self._of_tiles(image, schema, tiles)))
            kept = random.permutation(len(found.vectors))[:share]
            chosen.append(Block(found.vectors[kept], found.positions[kept]))
        return _joined(chosen)

    def _tiles(self, image: np.ndarray, schema: Schema, region: Region | None) -> list[Region]:
        """The grid's points, in rectangles of nearly equal size."""
        step = self.step or (6 if _OF_PATCHES & set(self.chosen(schema)) else 1)
        runs = []
        for span in region or (range(image.shape[0]), range(image.shape[1])):
            points = span[(len(span) - 1) % step // 2 :: step]
            length = -(-len(points) // -(-len(span) // _TILE_SIDE))
            runs.append([points[start : start + length] for start in range(0, len(points), length)])
        return list(product(runs[0], runs[1]))

    def _of_tiles(self, image: np.ndarray, schema: Schema, tiles: list[Region]) -> Iterator[Block]:
        features = self.chosen(schema)
        sizes = self.sizes if _OF_PATCHES & set(features) else (0,)
        reach = max(
            pixels.derivative_reach(self.scales), int(self.radius), patches.patch_reach(max(sizes))
        )
        has_sift = bool({"sift", "opponent-sift"} & set(features))
        span = pixels.intensities(np.array([image.min(), image.max()])) if has_sift else None
        for tile in tiles:
            (down, rows), (across, columns) = (_surroundings(points, reach) for points in tile)
            crop = image[down, across]
            grid = np.meshgrid(*(np.arange(p.start, p.stop, p.step) for p in tile), indexing="ij")
            positions = (np.reshape(grid, (2, -1)).T + 0.5) / image.shape[:2]
            for vectors in self._vectors(crop, rows, columns, features, sizes, span):
                for start in range(0, len(vectors), _BLOCK_POINTS):
                    run = slice(start, start + _BLOCK_POINTS)
                    yield Block(vectors[run], positions[run])

    def _vectors(
        self,
        crop: np.ndarray,
        rows: slice,
        columns: slice,
        features: tuple[Feature, ...],
        sizes: tuple[int, ...],
        span: np.ndarray | None,
    ) -> Iterator[np.ndarray]:
        planes = crop if features == ("channels",) else pixels.planes(crop)
        # OpenCV's SIFT takes 8 bits, so the image's own range is spread over them.
        stretched = planes if span is None else pixels.stretched(planes, *span)

        def part(feature: Feature, size: int) -> np.ndarray:
            match feature:
                case "derivatives":
                    return pixels.derivatives(planes, rows, columns, self.scales)
                case "neighbours":
                    return pixels.neighbours(planes, rows, columns, self.radius)
                case "sift":
                    return patches.root_sift(stretched[:1], rows, columns, size)
                case "opponent-sift":
                    return patches.root_sift(stretched, rows, columns, size)
                case "colour":
                    return patches.colour_moments(planes, rows, columns, size)
                case "channels":
                    return pixels.intensities(crop[rows, columns]).reshape(-1, crop.shape[2])

        for size in sizes:
            parts = [part(feature, size) for feature in features]
            yield parts[0] if len(parts) == 1 else np.hstack(parts)


class NeighbourFeatures(LocalFeatures):
    """The same table, for descriptors that usually compare a pixel with those around it."""

    usual = ("neighbours",)


class PatchFeatures(LocalFeatures):
    """The same table, for descriptors that usually work on patches."""

    usual = ("sift", "colour")


def is_picture(schema: Schema) -> bool:
    """Whether the data are grey or colour images, and not maps of a user's own features."""
    return schema.kind == "image" and len(schema.channels) in (1, 3)


def as_image(values: np.ndarray, schema: Schema) -> np.ndarray:
    """A series is a set of vectors too: an image one pixel wide."""
    return values if schema.kind == "image" else values.reshape(len(values), 1, -1)


def by_content(images: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.random.Generator]]:
    """The images in an order that only their pixels decide, each with its own random numbers."""
    seeds = [xxh3_64_intdigest(np.ascontiguousarray(image).data) for image in images]
    order = sorted(range(len(images)), key=seeds.__getitem__)
    return [(images[number], np.random.default_rng(seeds[number])) for number in order]


def _surroundings(points: range, reach: int) -> tuple[slice, slice]:
    """The pixels within `reach` of the points, and the points' places among those."""
    first = max(points[0] - reach, 0)
    inner = slice(points[0] - first, points[-1] - first + 1, points.step)
    return slice(first, points[-1] + reach + 1), inner


def _joined(blocks: list[Block]) -> Block:
    return Block(*map(np.concatenate, zip(*blocks, strict=True)))
