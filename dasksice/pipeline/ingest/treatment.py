"""What becomes of one record: its channels are chosen, and it is cleaned, resampled and cut."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from dasksice.errors import InputError, some
from dasksice.features.keypoints import is_tracked, whole_bodies
from dasksice.features.schema import Schema
from dasksice.features.skeletons import Skeleton
from dasksice.pipeline.cohort import NAMES_PEOPLE
from dasksice.pipeline.ingest import channels, cleaning, windows
from dasksice.pipeline.ingest.channels import Kind
from dasksice.pipeline.ingest.windows import Cut
from dasksice.readers.base import Record
from dasksice.readers.limits import check_shape
from dasksice.readers.names import name_key
from dasksice.settings.data import Reading, Windows


@dataclass(frozen=True)
class Treated:
    """A sequence ready to store. If it was cut, a column may be an array with a value a window."""

    schema: Schema
    values: np.ndarray
    columns: Mapping[str, Any]
    cut: Cut | None = None


@dataclass(frozen=True)
class Treatment:
    """The part of the [data] settings that changes values.

    `skeleton` overrules the layout that a record states; `assumed` stands in if it states none.
    `scale` is what the reader has multiplied values, and so their `codes`, by.
    """

    kind: Kind = "series"
    skeleton: Skeleton | None = None
    channels: tuple[int | str, ...] = ()
    codes: tuple[float, ...] = ()
    rate: float | None = None
    windows: Windows | None = None
    label: str = "label"
    assumed: Skeleton | None = None
    scale: float = 1.0

    @classmethod
    def of(cls, reading: Reading, kind: Kind) -> "Treatment":
        if kind == "image" and (reading.windows or reading.rate or reading.skeleton):
            raise InputError("windows, rate and skeleton are for series, and the data are images")
        codes = tuple(code for code in reading.missing if not isinstance(code, str))
        timing = (reading.rate, reading.windows)
        return cls(kind, reading.skeleton, reading.channels, codes, *timing, reading.label)

    def apply(self, record: Record, counts: Counter[str]) -> Treated | None:
        """The treated record, or None if it is too short for one window."""
        values = record.values
        if values.dtype.kind not in "biuf":
            raise InputError(f"holds {values.dtype} values, not real numbers")
        if values.size == 0 or values.ndim < 2:
            raise InputError(f"expected frames of channels, found shape {values.shape}")
        counts.update(record.counts)
        if self.kind == "image":
            values = cleaning.check_image(values)
            schema = channels.schema_of("image", values.shape[2:], record.channels, None)
            return Treated(*self._selected(schema, values), record.columns)
        check_shape("too large", values.shape)
        schema, frames, kept = self._cleaned(record, counts)
        if self.windows is None and (self.rate is None or record.times is None):
            return Treated(schema, frames, _steady_columns(record))
        kept = np.arange(len(frames)) if kept is None else kept
        if record.times is None:
            times = kept / (self.rate or 1)
        else:
            if self.rate is None:
                raise InputError("has time stamps, unlike the first files; give the `rate`")
            distinct = windows.distinct_times(record.times[kept], counts)
            frames, kept = frames[distinct], kept[distinct]
            times = record.times[kept].astype(np.float64)
        if self.windows is None:
            windows.count_gaps(times, counts)
            even, _ = windows.resampled(frames, times, self.rate or 1)
            return Treated(schema, even, _steady_columns(record))
        cut = windows.cut(frames, times, self.rate, self.windows, counts)
        if cut is None:
            return None
        return Treated(schema, cut.frames, self._window_columns(record, kept, cut), cut)

    def _cleaned(
        self, record: Record, counts: Counter[str]
    ) -> tuple[Schema, np.ndarray, np.ndarray | None]:
        values = cleaning.without_codes(record.values, self.codes, self.scale)
        names = record.channels
        skeleton = self.skeleton or record.skeleton or (None if self.channels else self.assumed)
        # A layout describes either all the channels or just the chosen ones.
        if choose_first := bool(self.channels) and not _may_fit(values, skeleton):
            whole = channels.schema_of("series", values.shape[1:], names, record.skeleton)
            chosen, values = self._selected(whole, values.reshape(len(values), -1))
            names, skeleton = chosen.channels, self.skeleton or chosen.skeleton
        if skeleton:
            values, names = _as_laid_out(values, names, skeleton, counts)
        schema = channels.schema_of("series", values.shape[1:], names, skeleton)
        frames, kept = cleaning.clean(values.reshape(len(values), -1), schema.skeleton, counts)
        return *((schema, frames) if choose_first else self._selected(schema, frames)), kept

    def _selected(self, schema: Schema, values: np.ndarray) -> tuple[Schema, np.ndarray]:
        if not self.channels:
            return schema, values
        schema, positions = channels.selection(schema, self.channels)
        return schema, values.take(positions, axis=-1)

    def _window_columns(self, record: Record, kept: np.ndarray, cut: Cut) -> dict[str, Any]:
        assert self.windows is not None
        columns: dict[str, Any] = dict(record.columns)
        for name, texts in record.frame_columns.items():
            if NAMES_PEOPLE.fullmatch(name) and name_key(name) != name_key(self.label):
                columns[name] = _only_value(name, texts, "set `id` to that column")
                continue
            if name_key(name) == name_key(self.label):
                texts = np.where(texts == "", self.windows.background, texts)
            columns[name] = windows.prevailing(texts[kept], cut, self.windows.purity)
        return columns | {"start": cut.start_times, "end": cut.end_times}


def _may_fit(values: np.ndarray, skeleton: Skeleton | None) -> bool:
    if skeleton is None:
        return values.ndim > 2
    widths = (skeleton.dimensions, skeleton.dimensions + skeleton.confidence)
    return values[0].size / len(skeleton.joints) in widths


def _as_laid_out(
    values: np.ndarray, names: tuple[str, ...] | None, skeleton: Skeleton, counts: Counter[str]
) -> tuple[np.ndarray, tuple[str, ...] | None]:
    """The values in the layout's order, without confidences, and the names that are left."""
    if names and values.ndim == 2 and sorted(names) == sorted(skeleton.channels):
        values, names = values[:, [names.index(name) for name in skeleton.channels]], None
    if is_tracked(skeleton):
        values, filled_in = whole_bodies(values, skeleton)
        counts.update(filled_in)
        if names and len(names) % len(skeleton.joints) == 0:
            by_joint = np.reshape(names, (len(skeleton.joints), -1))
            names = tuple(by_joint[:, : skeleton.dimensions].ravel().tolist())
    return values, names


def _steady_columns(record: Record) -> Mapping[str, Any]:
    remedy = "set `id` to the column that tells sequences apart, cut `windows`, or `ignore` it"
    steady = {
        name: _only_value(name, texts, remedy) for name, texts in record.frame_columns.items()
    }
    return {**record.columns, **steady}


def _only_value(name: str, texts: np.ndarray, remedy: str) -> str:
    values = [text for text in dict.fromkeys(texts.tolist()) if text]
    if len(values) > 1:
        raise InputError(
            f"the column {name!r} changes along the sequence ({some(values)}); {remedy}"
        )
    return "".join(values)
