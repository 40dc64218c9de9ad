"""How large an input may be. Readers check these before they allocate."""

from collections.abc import Sequence
from math import prod
from pathlib import Path

from dasksice.errors import InputError

MAX_CHANNELS = 100_000
MAX_FRAMES = 50_000_000
MAX_VALUES = 1_000_000_000
MAX_BODIES = 500
MAX_PIXELS = 80_000_000
MAX_TEXT_BYTES = 2 * 2**30
MAX_FILE_BYTES = 16 * 2**30


def check_file(path: Path, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse a file that is missing, empty or larger than `limit` bytes."""
    try:
        size = path.stat().st_size
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if size == 0:
        raise InputError(f"{path}: the file is empty")
    check_count(path, size, "bytes", limit)


def check_shape(place: object, shape: Sequence[int]) -> None:
    """Refuse a sequence of `shape`, frames first, with too many frames, channels or values."""
    check_count(place, shape[0], "frames", MAX_FRAMES)
    check_count(place, prod(shape[1:]), "channels", MAX_CHANNELS)
    check_count(place, prod(shape), "values", MAX_VALUES)


def check_count(place: object, count: int, what: str, limit: int) -> None:
    """Refuse `count` of `what` if that is more than `limit`."""
    if count > limit:
        raise InputError(f"{place}: {count:,} {what} is past the limit of {limit:,}")
