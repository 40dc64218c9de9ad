"""The learned weights: each descriptor's levels with their density, and its block of M."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from dasksice.descriptors import DESCRIPTORS, Descriptor
from dasksice.descriptors.wrapper import Wrapper
from dasksice.report.heatmap import HeatMap, Mark, signed_root


class Level(NamedTuple):
    """`density` is the share of connections that are not zero, for a descriptor that has any."""

    name: str
    weight: float
    density: float | None


class Weighed(NamedTuple):
    """One descriptor of the recipe. It has a `matrix` if more than one level has weight."""

    descriptor: Descriptor
    weight: float
    levels: list[Level]
    matrix: HeatMap | None

    @property
    def settings(self) -> dict[str, Any]:
        """Those that differ from the defaults."""
        return _changed(self.descriptor)


def _changed(descriptor: Descriptor) -> dict[str, Any]:
    settings = descriptor.model_dump(mode="json", exclude_defaults=True)
    return (
        settings | {"of": _changed(descriptor.of)} if isinstance(descriptor, Wrapper) else settings
    )


def weighed_descriptors(metrics: Mapping[str, Any]) -> Iterator[Weighed]:
    for record in metrics["training"]["descriptors"]:
        settings, names, matrix = record["settings"], record["levels"], np.array(record["matrix"])
        noted = [one for one in metrics["diagnostics"] if one["descriptor"] == settings]
        densities = noted[0].get("density") if noted else None
        yield Weighed(
            DESCRIPTORS[settings["kind"]].model_validate(settings),
            float(matrix.sum()),
            list(map(Level, names, record["weights"], densities or repeat(None))),
            _picture(matrix, names) if np.count_nonzero(matrix) > 1 else None,
        )


def _picture(matrix: np.ndarray, names: list[str]) -> HeatMap:
    marks = [
        Mark(
            row, column, "", f"{names[row]} with {names[column]}: {matrix[row, column]:.3f}", False
        )
        for row, column in np.argwhere(matrix >= 5e-4).tolist()
    ]
    return HeatMap(
        signed_root(matrix, matrix.max()), [name.split()[-1] for name in names], 260, marks
    )
