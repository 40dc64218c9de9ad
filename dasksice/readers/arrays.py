"""How the named arrays of a NumPy or MATLAB file become sequences."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
from pydantic import PositiveFloat, field_validator

from dasksice.errors import InputError, some, unknown
from dasksice.readers.base import Reader, Record
from dasksice.readers.limits import check_file, check_shape
from dasksice.readers.names import Columns

# One array, or a list of them with a sequence each.
Variable = np.ndarray | list[np.ndarray]

_LETTERS = "n sequence, t time, c channel, j joint, d coordinate"


@contextmanager
def opened_as(what: str, path: Path) -> Iterator[None]:
    """Blame the file for whatever a library raises: damage shows as a dozen kinds of error."""
    check_file(path)
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path}: not a readable {what} file ({error!s:.200})") from None


class ArrayReader(Reader):
    """The options of formats that hold plain arrays.

    `key` names the array to read, or several with `*`. `axes` has a letter for each axis: n for
    sequence, t for time, c for channel, j for joint and d for coordinate. Values are multiplied
    by `scale`.
    """

    key: str | None = None
    axes: str | None = None
    scale: PositiveFloat = 1.0

    @field_validator("axes")
    @classmethod
    def _check_axes(cls, axes: str | None) -> str | None:
        if axes is not None and "".join(sorted(axes.replace("n", "", 1))) not in ("t", "ct", "djt"):
            raise ValueError(f"give t, tc or tjd in any order, with or without n ({_LETTERS})")
        return axes

    def records(self, path: Path, variables: Mapping[str, Variable]) -> Iterator[Record]:
        """The chosen variables' sequences. Others that have a value for each become columns."""
        keys = self._choose(path, variables)
        others = {name: value for name, value in variables.items() if name not in keys}
        for key in keys:
            place, chosen = f"{path}, array {key!r}" if key else path, variables[key]
            if isinstance(chosen, list):
                sequences = [one for item in chosen for one in self._unstack(place, item, {})[0]]
                several = True
            else:
                sequences, several = self._unstack(place, chosen, others)
            name = key if len(keys) > 1 else ""
            for number, (values, columns) in enumerate(
                zip(sequences, columns_of(others, len(sequences)), strict=True)
            ):
                own = f"{name}-{number}".removeprefix("-") if several else name
                yield Record(values if self.scale == 1 else values * self.scale, own, columns)

    def _choose(self, path: Path, variables: Mapping[str, Variable]) -> list[str]:
        if self.key is not None:
            if keys := [name for name in variables if fnmatchcase(name, self.key)]:
                return keys
            raise InputError(f"{path}: {unknown('array', self.key, variables)}")
        keys = [name for name, value in variables.items() if not _is_vector(value)] or [*variables]
        if len(keys) != 1:
            hint = f"set key to one of {some(keys, 20)}, or to '*'" if keys else "there is none"
            raise InputError(f"{path}: cannot tell which array to read; {hint}")
        return keys

    def _unstack(
        self, place: object, values: np.ndarray, others: Mapping[str, Variable]
    ) -> tuple[list[np.ndarray], bool]:
        """The sequences in `values`, frames first, and whether it has an axis of sequences."""
        if values.dtype.kind not in "biuf":
            raise InputError(f"{place}: holds {values.dtype}, not real numbers")
        if values.size == 0:
            raise InputError(f"{place}: the array of shape {values.shape} is empty")
        axes = self.axes or _evident_axes(place, values.shape, others)
        if values.ndim != len(axes):
            raise InputError(f"{place}: shape {values.shape} does not fit axes = {axes!r}")
        values = values.transpose([axes.index(axis) for axis in "ntcjd" if axis in axes])
        stack = values if "n" in axes else values[None]
        check_shape(place, stack.shape[1:])
        return list(stack if stack.ndim > 2 else stack[..., None]), "n" in axes


def columns_of(variables: Mapping[str, Variable], rows: int) -> list[Columns]:
    """The columns of each sequence, from the variables that hold one plain value for each."""
    columns = {
        name.rpartition(".")[2]: _plain(value.ravel())
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and _is_vector(value) and value.size == rows
        if value.dtype.kind in "biufSU"
    }
    return [{name: cells[row] for name, cells in columns.items()} for row in range(rows)]


def _is_vector(value: Variable) -> bool:
    return isinstance(value, np.ndarray) and value.size in (0, 1, *value.shape)


def _plain(cells: np.ndarray) -> list[str | int | float]:
    if cells.dtype.kind == "S":
        cells = np.strings.decode(cells, errors="backslashreplace")
    # MATLAB keeps class and subject numbers as doubles.
    if cells.dtype.kind == "f" and (abs(cells) < 2**31).all() and (cells == cells.round()).all():
        cells = cells.astype(np.int64)
    return cells.tolist()


def _evident_axes(place: object, shape: tuple[int, ...], others: Mapping[str, Variable]) -> str:
    if len(shape) in (1, 2):
        return "tc"[: len(shape)]
    # With a label for each, (n, t, 3) is as likely to be three-axis sensors as one skeleton.
    lone_skeleton = len(shape) == 3 and not columns_of(others, shape[0])[0]
    if (lone_skeleton or len(shape) == 4) and shape[-1] in (2, 3):
        return "ntjd"[-len(shape) :]
    raise InputError(
        f"{place}: cannot tell the axes of shape {shape}; "
        f"set axes, such as 'ntc', 'nct' or 'tjd' ({_LETTERS})"
    )
