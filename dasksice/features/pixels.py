"""What can be said of a picture at single pixels: its colours, and how its grey changes.

Changes are given as square roots, since a few strong edges would otherwise outweigh the rest.
"""

from collections.abc import Sequence

import numpy as np

# Red, green and blue to grey and two opponent colours. Each plane spans as much as an input does.
_OPPONENT = np.array(
    [[1 / 3, 1 / 3, 1 / 3], [1 / 2, -1 / 2, 0], [1 / 4, 1 / 4, -1 / 2]], np.float32
)
PLANES = ("grey", "red-green", "yellow-blue")
_TRUNCATE = 3.0


def intensities(pixels: np.ndarray) -> np.ndarray:
    """Float32 values. Unsigned integers are scaled to 0..1, so that bit depth does not matter."""
    full = np.iinfo(pixels.dtype).max if pixels.dtype in (np.uint8, np.uint16) else 1
    return np.divide(pixels, full, dtype=np.float32)


def planes(picture: np.ndarray) -> np.ndarray:
    """(height, width, 1 or 3) pixels as (1 or 3, height, width) grey and opponent colours."""
    values = intensities(picture)
    if picture.shape[2] == 1:
        return values.transpose(2, 0, 1)
    return np.tensordot(_OPPONENT, values, (1, 2))


def stretched(planes: np.ndarray, darkest: float, brightest: float) -> np.ndarray:
    """The `planes` of an image whose intensities span this range, moved to 0..1."""
    centres = np.array([(darkest + brightest) / 2, 0, 0], np.float32)[: len(planes), None, None]
    return (planes - centres) / np.float32((brightest - darkest) or 1) + 0.5


def derivative_names(channels: int, scales: Sequence[float]) -> list[str]:
    """The name of each of `derivatives`."""
    per_scale = (PLANES[0], "|dx|", "|dy|", "|dxx|", "|dyy|")
    names = [f"{name} at {scale:g}" for scale in scales for name in per_scale]
    return [*names, *PLANES[1:channels]]


def derivative_reach(scales: Sequence[float]) -> int:
    """How far away a pixel can be and still affect `derivatives`."""
    return int(_TRUNCATE * max(scales) + 0.5) + 1


def derivatives(
    planes: np.ndarray, rows: slice, columns: slice, scales: Sequence[float]
) -> np.ndarray:
    """(points, features): the blurred grey and the size of its derivatives, then the colours."""
    from scipy.ndimage import gaussian_filter

    maps = []
    for scale in scales:
        blurred = gaussian_filter(planes[0], scale, truncate=_TRUNCATE)
        centre, up, left, right, down = _shifted(blurred, rows, columns, radius=1)
        changes = right - left, down - up, right + left - 2 * centre, down + up - 2 * centre
        maps += [centre, *np.sqrt(np.abs(changes))]
    return _by_point([*maps, *planes[1:, rows, columns]])


def neighbour_names(channels: int, radius: float) -> list[str]:
    """The name of each of `neighbours`."""
    steps = [f"step {down:+},{across:+}" for down, across in _offsets(radius)[1:]]
    return [PLANES[0], *steps, *PLANES[1:channels]]


def neighbours(planes: np.ndarray, rows: slice, columns: slice, radius: float) -> np.ndarray:
    """(points, features): the grey, its change to each pixel within `radius`, then the colours."""
    centre, *others = _shifted(planes[0], rows, columns, radius)
    changes = np.subtract(others, centre)
    roots = np.copysign(np.sqrt(np.abs(changes)), changes)
    return _by_point([centre, *roots, *planes[1:, rows, columns]])


def _offsets(radius: float) -> list[tuple[int, int]]:
    """The centre, then the rest of a disc row by row."""
    span = range(-int(radius), int(radius) + 1)
    return [(0, 0), *((y, x) for y in span for x in span if 0 < y * y + x * x <= radius**2)]


def _shifted(plane: np.ndarray, rows: slice, columns: slice, radius: float) -> list[np.ndarray]:
    """The values at each of the `_offsets` from the points. The edges are mirrored."""
    reach, (height, width) = int(radius), plane.shape
    padded = np.pad(plane, reach, "symmetric")
    return [
        padded[reach + y :, reach + x :][:height, :width][rows, columns]
        for y, x in _offsets(radius)
    ]


def _by_point(maps: list[np.ndarray]) -> np.ndarray:
    return np.reshape(maps, (len(maps), -1)).T
