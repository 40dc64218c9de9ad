"""Skeleton layouts: which joint is which."""

from typing import Literal

from dasksice.options import Options


class Skeleton(Options):
    """The joints of a frame, whose channels run joint by joint, coordinate by coordinate."""

    name: str = "custom"
    joints: tuple[str, ...]
    dimensions: Literal[2, 3] = 3
    bones: tuple[tuple[str, str], ...] = ()

    @classmethod
    def anonymous(cls, joints: int, dimensions: int) -> "Skeleton":
        """A layout that says only that the channels are joint coordinates."""
        return cls.parse({"joints": [f"joint{n}" for n in range(joints)], "dimensions": dimensions})

    @property
    def channels(self) -> tuple[str, ...]:
        """The name of each coordinate, in frame order."""
        axes = "xyz"[: self.dimensions]
        return tuple(f"{joint}.{axis}" for joint in self.joints for axis in axes)
