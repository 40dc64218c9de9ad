"""The job's [model] table: how levels are weighed and the classifier is trained."""

from typing import Annotated, Literal, Self

from pydantic import ByteSize, Field, PositiveFloat, StrictInt, model_validator

from dasksice.learning.weightings import Scheme
from dasksice.options import Options, Several

Learner = Literal["memory", "distributed", "sampled", "fixed-size"]


Choices = Annotated[Several[PositiveFloat], Field(min_length=1)]


class ModelSettings(Options):
    """docs/jobs.md gives the meaning of every key. Among choices that tie, the first wins."""

    weights: Scheme = "beta"
    width: Choices = (5.0, 20.0, 1.25)
    C: Choices = (100.0, 1000.0, 10.0, 1.0)
    level: StrictInt | None = Field(None, ge=0)
    class_weight: Literal["balanced"] | dict[str, PositiveFloat] = Field({})
    mirror: bool | None = None
    whiten: bool | None = None
    remove_confounds: bool = False
    folds: StrictInt = Field(5, ge=2, le=100)
    seed: StrictInt = Field(0, ge=0)

    learner: Literal["auto", Learner] = "auto"
    sample: StrictInt | None = Field(None, ge=2)
    size: ByteSize | None = Field(None, gt=0)

    @model_validator(mode="after")
    def _refuse_idle_keys(self) -> Self:
        if self.level is not None and self.weights != "single":
            raise ValueError(f'level goes with weights = "single", not {self.weights!r}')
        if self.size and self.learner not in ("auto", "fixed-size"):
            raise ValueError(f'size goes with learner = "fixed-size", not {self.learner!r}')
        if self.whiten and self.learner == "sampled":
            raise ValueError('whiten does not go with learner = "sampled"')
        return self
