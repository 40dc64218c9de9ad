"""What a job uses when it names no descriptor: a few that complement each other, fused.

The choice depends on whether there is a skeleton and, to bound the cost, on the numbers of
channels and rows. Cross-validation on the training rows settles the rest.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dasksice.descriptors.alignment import Alignment
from dasksice.descriptors.bag_of_words import BagOfWords
from dasksice.descriptors.base import Descriptor
from dasksice.descriptors.covariance import Covariance
from dasksice.descriptors.either_side import EitherSide
from dasksice.descriptors.sck import Sck
from dasksice.descriptors.sice import Sice
from dasksice.descriptors.spectrum import Spectrum
from dasksice.descriptors.tensor_pooling import TensorPooling
from dasksice.descriptors.tosst import Tosst
from dasksice.features.body import anatomy
from dasksice.features.local import is_picture
from dasksice.features.preparation import Joints, Preparation, select_joints
from dasksice.features.schema import Schema
from dasksice.features.skeletons import Skeleton

# Past this many training rows, a skeleton's two longest descriptors are cut to a fifth.
MANY_ROWS = 20_000
# Past these numbers of channels, SICE gives way to the ridge alone, and clips are not aligned.
FEW_CHANNELS, MANY_CHANNELS = 64, 200
# Velocities are taken over as many lags as keep a matrix within `MANY_CHANNELS` features.
_LAGS = ((1, 2, 4, 8, 16), (1, 4, 16), (1, 4), (1,))

_MOTION: dict[str, Any] = {
    "features": ("values", "velocity", "time"),
    "speed_power": 0.5,
    "time_pivots": 8,
    "pace": 0.7,
    "baseline": True,
    "amplitude": 1,
}
_PENALTIES, _RIDGES = (0.5, 0.15), (0.3,)


class Recipe(NamedTuple):
    """Descriptors to fuse, and whether to whiten their kernel within the classes.

    A `fallback` is for data on which the first candidate is blind to something that matters.
    """

    name: str
    descriptors: tuple[Descriptor, ...]
    whiten: bool = False
    fallback: bool = False

    @property
    def is_linear(self) -> bool:
        """Whether no descriptor's kernel has a width."""
        return all(descriptor.kernel == "linear" for descriptor in self.descriptors)


def default_recipes(schema: Schema, rows: int, either_side: bool = True) -> tuple[Recipe, ...]:
    """The candidates. Without `either_side`, none takes left and right to be alike."""
    if schema.kind == "image":
        return (_image(schema, rows),)
    if schema.skeleton is None:
        channels = len(schema.channels)
        motion = Recipe("motion", _motion(channels), whiten=True)
        return motion, Recipe("connectivity", _connectivity(channels))
    skeleton, brief = schema.skeleton, rows > MANY_ROWS
    forms = {"body": _body(skeleton, False, brief)}
    if skeleton.pairs and skeleton.dimensions == 3:
        forms = {"body, facing the camera": _body(skeleton, True, brief)} | forms
    if skeleton.pairs and either_side:
        name, usual = next(iter(forms.items()))
        forms = {f"{name}, either side": tuple(EitherSide(of=one) for one in usual)} | forms
    return tuple(
        Recipe(name, descriptors, whiten=True, fallback=place > 0)
        for place, (name, descriptors) in enumerate(forms.items())
    )


def choose_recipe(recipes: Sequence[Recipe], accuracies: Sequence[float], rows: int) -> int:
    """The place of the most accurate on so many `rows`; of those that tie, the first.

    A fallback must win by more than a standard error, or chance would often pick it.
    """
    error = np.sqrt((accuracies[0] * (1 - accuracies[0]) + 1 / rows) / rows)
    return int(np.argmax(accuracies - error * np.array([recipe.fallback for recipe in recipes])))


def _image(schema: Schema, rows: int) -> Recipe:
    """A picture's grain, and its most marked parts; or the second moments of a user's features."""
    if not is_picture(schema):
        return Recipe("feature maps", (TensorPooling(),))
    # Every picture gives at least one local feature, so there are always enough for the atoms.
    atoms = min(128, max(1, rows // 2))
    parts = BagOfWords(atoms=atoms, penalty=0.3, residual=1, pooling="average", largest=3)
    return Recipe("texture and parts", (Tosst(), parts), whiten=True)


def _body(skeleton: Skeleton, face: bool, brief: bool) -> tuple[Descriptor, ...]:
    """The posture, each limb's track, what comes near what, and the arms' directions."""

    def prepared(joints: Joints, most: int, **steps: Any) -> Preparation:
        numbers = select_joints(skeleton, joints)
        if len(numbers) > most:
            joints = tuple(numbers[at] for at in np.linspace(0, len(numbers) - 1, most, dtype=int))
        return Preparation(smooth=0.5, length=48, joints=joints, **steps)

    moments = _MOTION | {"kernel": "linear"}
    posture = prepared("outline", 22, face=face, centre="frame")
    key = prepared("key", 12, face=face)
    descriptors: list[Descriptor] = [
        Sice(prepare=posture, penalties=_PENALTIES, **moments),
        Sck(prepare=key, sigma=0.45, velocity=0 if brief else 0.35),
    ]
    if len(select_joints(skeleton, "outline")) > 1:
        distances = prepared("outline", 9 if brief else 14, distances=True)
        descriptors.append(Covariance(prepare=distances, ridges=_RIDGES, **moments))
    bones = prepared("upper", 20, face=face, bones=True)
    if set(select_joints(skeleton, bones.joints)) & set(anatomy(skeleton).children):
        descriptors.append(Covariance(prepare=bones, ridges=_RIDGES, **moments))
    return tuple(descriptors)


def _motion(channels: int) -> tuple[Descriptor, ...]:
    """Sparse links from frame to frame, changes over many lags, rhythms and the events' order."""
    settings = _MOTION | {"pace": 0.9}
    fitting = [lags for lags in _LAGS if channels * (1 + len(lags)) <= MANY_CHANNELS]
    reach: dict[str, Any] = {"lags": fitting[0]} if fitting else {"features": ("values", "time")}
    changes = Covariance(ridges=_RIDGES, **settings | reach)
    if channels > FEW_CHANNELS:
        return changes, Spectrum()
    return Sice(penalties=_PENALTIES, **settings), changes, Spectrum(), Alignment()


def _connectivity(channels: int) -> tuple[Descriptor, ...]:
    """For series with no script, such as a brain at rest: only how the channels vary together."""
    dense = Covariance(scale="correlation", ridges=(1,), kernel="linear")
    if channels > MANY_CHANNELS:
        return (dense,)
    return Sice(scale="correlation", penalties=(0.1,), kernel="linear"), dense
