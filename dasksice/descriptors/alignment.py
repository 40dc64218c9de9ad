"""A clip's place among training clips, by dynamic time warping."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from dasksice.descriptors.base import Description, Fitted, SeriesDescriptor
from dasksice.features.schema import Schema
from dasksice.features.timing import resampled, velocity
from dasksice.features.units import inverse_root, learn_units
from dasksice.numerics.warping import stacked, warping_distances

_SPEED_POWER = 0.5
# Relative to the largest eigenvalue, what float32 distances cannot resolve.
_ROUNDING = 1e-4


class Alignment(SeriesDescriptor):
    """Coordinates whose squared distances approximate DTW between values and velocities.

    Moments forget much of the order of frames, and this keeps it. DTW is not a kernel, so the
    clip is placed by its distances to reference clips (landmark multidimensional scaling).

    references: at most this many training clips are kept to compare with.
    samples: clips are resampled to this many frames, as the cost is quadratic in them.
    """

    kind: Literal["alignment"] = "alignment"
    references: int = Field(256, ge=2, le=1024)
    samples: int = Field(64, ge=2, le=256)

    def shape(self, schema: Schema) -> tuple[int, int]:
        self.prepare.output(schema)
        return 1, self.references

    def learns(self, schema: Schema) -> bool:
        return True

    def fit(self, sample: Sequence[np.ndarray], schema: Schema) -> Fitted:
        """Learn the channels' units, choose the references and find their principal axes."""
        clips = [self._resampled(sequence, schema) for sequence in sample]
        units = learn_units(clips)
        if schema.skeleton is not None:
            # One unit for all coordinates, or the jitter of still joints would count as movement.
            spread = np.mean(np.square(np.array(clips) - units["offset"]), keepdims=True)
            units["gain"] = inverse_root(spread.ravel(), at_zero=0)
        tracks = np.array([_track(clip, units) for clip in clips])
        # Ranked by a measure that neither the rows' order nor the channels' units can change.
        ranked = tracks[np.argsort(np.square(tracks).sum(axis=(1, 2)), kind="stable")]
        tracks = ranked[
            np.linspace(0, len(ranked) - 1, min(len(ranked), self.references), dtype=int)
        ]
        references = stacked(tracks)
        distances = np.array([warping_distances(track, references) for track in tracks], np.float64)
        return {**units, "references": references, **self._placement(distances[:, : len(tracks)])}

    def transform(self, sequence: np.ndarray, schema: Schema, fitted: Fitted) -> Description:
        track = _track(self._resampled(sequence, schema), fitted)
        distances = warping_distances(track, fitted["references"])
        place = (distances[: len(fitted["typical"])] - fitted["typical"]) @ fitted["axes"]
        return Description(place[None].astype(np.float32), {})

    def _resampled(self, sequence: np.ndarray, schema: Schema) -> np.ndarray:
        return resampled(self.prepare.apply(sequence, schema), self.samples)

    def _placement(self, distances: np.ndarray) -> dict[str, np.ndarray]:
        """The linear map from distances to the references, less the `typical` ones, to places."""
        typical = distances.mean(axis=0)
        values, vectors = np.linalg.eigh(
            (typical + typical[:, None] - typical.mean() - distances) / 2
        )
        # The most negative eigenvalue shows how far DTW is from Euclidean. Axes weaker than that
        # are mostly its noise, so they fade out instead of being magnified.
        noise = max(-values[0] / 2, _ROUNDING * values[-1])
        values = np.maximum(values, 0)
        gains = values**1.5 * inverse_root(values**4 + noise**4, at_zero=0)
        axes = np.zeros((len(distances), self.references))
        axes[:, : len(distances)] = -0.5 * (vectors * gains) @ vectors.T
        return {"typical": typical, "axes": axes}


def _track(clip: np.ndarray, units: Fitted) -> np.ndarray:
    """(samples, 2 x channels) values and velocities, of about equal weight."""
    values = (clip - units["offset"]) * units["gain"]
    moves = velocity(values, speed_power=_SPEED_POWER)
    moves *= inverse_root(np.square(moves).mean(keepdims=True).ravel(), at_zero=0)
    return np.concatenate([values, moves], axis=1) / np.sqrt(4 * values.shape[1])
