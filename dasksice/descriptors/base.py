"""What every descriptor promises: one sequence in, one (levels, length) array out."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from dasksice.errors import InputError
from dasksice.features.preparation import Preparation
from dasksice.features.schema import Schema
from dasksice.options import Options

Fitted = Mapping[str, np.ndarray]

_WORST: dict[str, Any] = {"converged": np.all, "gap": np.max}


class Description(NamedTuple):
    """Float32 (levels, length) vectors, and named diagnostics with one value a level."""

    vectors: np.ndarray
    diagnostics: Mapping[str, np.ndarray]

    @classmethod
    def joined(cls, parts: Sequence["Description"], weights: Iterable[float]) -> "Description":
        """Weighted parts end to end."""
        vectors = [part.vectors * weight for part, weight in zip(parts, weights, strict=True)]
        return cls(np.concatenate(vectors, axis=1, dtype=np.float32), summarised(parts))


def summarised(parts: Sequence[Description]) -> dict[str, np.ndarray]:
    """The diagnostics of several parts as one: the worst of a solver's, and the mean of others."""
    return {
        name: _WORST.get(name, np.mean)([part.diagnostics[name] for part in parts], axis=0)
        for name in parts[0].diagnostics
    }


class Descriptor(Options):
    """A way to turn a sequence into vectors whose plain dot product is the right inner product.

    An instance is its own settings: it validates a [[descriptor]] table, travels to workers and
    is saved with the model. Whatever it learns from training rows is passed in as `fitted`.
    """

    kind: str
    kernel: Literal["gaussian", "linear"] = "gaussian"

    # Raise it whenever the same settings start to give other vectors: it keys the cache.
    version: ClassVar[int] = 1

    @abstractmethod
    def shape(self, schema: Schema) -> tuple[int, int]:
        """(levels, length) for such data, or an `InputError` if the descriptor cannot apply."""

    @abstractmethod
    def transform(self, sequence: np.ndarray, schema: Schema, fitted: Fitted) -> Description:
        """Describe one clean sequence."""

    @property
    def title(self) -> str:
        """What to call it in a report."""
        return self.kind

    def level_names(self) -> list[str]:
        """A short caption for each level."""
        return [self.kind]

    def learns(self, schema: Schema) -> bool:
        """Whether `fit` must see training rows before `transform` can run."""
        return False

    def fit(self, sample: Sequence[np.ndarray], schema: Schema) -> Fitted:
        """Learn what `transform` needs from a sample of training rows."""
        return {}

    def _refuse_idle(self, settings: Iterable[str], schema: Schema) -> None:
        """Refuse any of these settings that was changed, as it would do nothing for such data."""
        for name in sorted(settings):
            if getattr(self, name) != type(self).model_fields[name].default:
                raise InputError(f"{self.kind}: `{name}` does not apply to {schema.kind} data")


class SeriesDescriptor(Descriptor):
    """A descriptor of sequences in time, which `prepare` puts in a standard form first."""

    prepare: Preparation = Preparation()
