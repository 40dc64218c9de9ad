"""What all the sequences of one data set have in common."""

from typing import Literal

from dasksice.features.skeletons import Skeleton
from dasksice.options import Options


class Schema(Options):
    """A series is a (frames, channels) array; an image is (height, width, channels)."""

    kind: Literal["series", "image"] = "series"
    channels: tuple[str, ...]
    skeleton: Skeleton | None = None
