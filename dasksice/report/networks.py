"""Each class's connections as a heat map and on the skeleton, and those that tell classes apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dasksice.features.schema import Schema
from dasksice.features.skeletons import Skeleton
from dasksice.pipeline.connections import Connections
from dasksice.report.heatmap import HeatMap, Mark, image_url, signed_root
from dasksice.report.stick_figure import Edge, StickFigure, strongest_edges

MOST_LINKS = 12
_FEW_FEATURES = 40


class Feature(NamedTuple):
    """A row of the matrices. Those of one `band` are drawn together; `joint` is -1 for none."""

    name: str
    band: str
    joint: int


class Panel(NamedTuple):
    name: str
    image: str
    edges: list[Edge]


class Extreme(NamedTuple):
    name: str
    mean: float


class Link(NamedTuple):
    """A connection, how far it separates the classes, and those in which it is most extreme."""

    first: str
    second: str
    separation: float
    highest: Extreme
    lowest: Extreme


@dataclass(frozen=True, eq=False)
class Networks:
    """`figure` is the skeleton to draw on, if the data have one.

    `weight` is the share of the model that the connections' descriptor has.
    """

    connections: Connections
    schema: Schema
    figure: StickFigure | None
    weight: float

    @cached_property
    def features(self) -> list[Feature]:
        descriptor = self.connections.descriptor
        if self.schema.kind == "image":
            return [Feature(name, "values", -1) for name in descriptor.feature_names(self.schema)]
        prepared = descriptor.prepare.output(self.schema)
        return _features(descriptor.feature_names(self.schema), prepared, self.schema.skeleton)

    @cached_property
    def strongest(self) -> float:
        """The partial correlation that gets the darkest shade, the same for every class."""
        return float(np.abs(self._means).max())

    @cached_property
    def panels(self) -> list[Panel]:
        joints = np.array([feature.joint for feature in self.features])
        # The links that all classes share, such as a hand's to its wrist, would hide the rest.
        usual = np.abs(self._means).mean(axis=0)
        return [
            Panel(
                str(name),
                image_url(signed_root(self._in_bands(mean), self.strongest)),
                strongest_edges(np.sign(mean) * np.maximum(abs(mean) - usual, 0), joints)
                if self.figure
                else [],
            )
            for name, mean in zip(self.connections.classes, self._means, strict=True)
        ]

    @cached_property
    def links(self) -> list[Link]:
        found = self.connections

        def link(row: int, column: int) -> Link:
            means = self._means[:, row, column]
            ends = (
                Extreme(str(found.classes[n]), means[n]) for n in (means.argmax(), means.argmin())
            )
            names = self.features[row].name, self.features[column].name
            return Link(*names, self._shares[row, column], next(ends), next(ends))

        return [link(row, column) for row, column in self._best_pairs]

    @cached_property
    def separation(self) -> HeatMap:
        shares, places = self._shares, self._order.argsort().tolist()
        features = [self.features[number] for number in self._order]
        banded = len(features) > _FEW_FEATURES and features[0].band != features[-1].band
        names = [feature.band if banded else feature.name for feature in features]
        marks = [
            Mark(places[row], places[column], "", f"{link.first} with {link.second}", False)
            for (row, column), link in zip(self._best_pairs, self.links, strict=True)
        ]
        return HeatMap(self._in_bands(shares) / (shares.max() or 1), names, 400, marks)

    @cached_property
    def _means(self) -> np.ndarray:
        return self.connections.means * self._is_of_data

    @cached_property
    def _shares(self) -> np.ndarray:
        return self.connections.separation * self._is_of_data

    @cached_property
    def _is_of_data(self) -> np.ndarray:
        """Two time features are linked by their construction, strongly enough to hide the rest."""
        is_time = np.array([feature.band == "time" for feature in self.features])
        return ~np.outer(is_time, is_time)

    @cached_property
    def _best_pairs(self) -> list[tuple[int, int]]:
        shares = np.triu(self._shares, 1).ravel()
        nonzero = np.flatnonzero(shares)
        best = nonzero[np.argsort(-shares[nonzero], kind="stable")[:MOST_LINKS]]
        return [divmod(position, len(self.features)) for position in best.tolist()]

    @cached_property
    def _order(self) -> np.ndarray:
        bands = list(dict.fromkeys(feature.band for feature in self.features))
        return np.argsort([bands.index(feature.band) for feature in self.features], kind="stable")

    def _in_bands(self, matrix: np.ndarray) -> np.ndarray:
        return matrix[np.ix_(self._order, self._order)]


def _features(names: Sequence[str], prepared: Schema, skeleton: Skeleton | None) -> list[Feature]:
    """A name is a prepared channel's, alone or as in "velocity1(left_hand.x)"."""
    channels = {channel: number for number, channel in enumerate(prepared.channels)}
    features = []
    for name in names:
        block, _, channel = ("", "", name) if name in channels else name[:-1].partition("(")
        if skeleton and prepared.skeleton and block != "time":
            joint, axis = divmod(channels[channel], skeleton.dimensions)
            band = f"{block} {'xyz'[axis]}".strip()
            features.append(Feature(name, band, skeleton.index(prepared.skeleton.joints[joint])))
        else:
            features.append(Feature(name, block or "values", -1))
    return features
