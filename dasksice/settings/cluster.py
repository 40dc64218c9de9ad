"""The job's [cluster] table: where its tasks run."""

import datetime
import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from dasksice.errors import unknown
from dasksice.options import Options
from dasksice.settings.locations import anchor

ADDRESS_VARIABLE = "DASK_SCHEDULER_ADDRESS"

BatchKind = Literal["slurm", "pbs", "sge", "lsf", "moab", "oar", "htcondor"]
Kind = Literal["local", "threads", "address", BatchKind]

_SHARED = {"kind", "workers", "driver_memory"}
_PROCESSES = _SHARED | {"threads", "memory", "wait"}
_TLS_FILES = ("tls_ca", "tls_cert", "tls_key")
_BATCH = _PROCESSES | {
    *_TLS_FILES,
    *("tls", "dashboard_port", "min_workers", "walltime", "interface", "queue", "account"),
    *("directives", "prologue", "python", "folder"),
}
_KEYS = {
    "threads": _SHARED,
    "local": _PROCESSES | {"dashboard_port"},
    "address": _PROCESSES | {*_TLS_FILES, "address", "scheduler_file"},
    **dict.fromkeys(get_args(BatchKind), _BATCH),
    "htcondor": _BATCH - {"walltime", "queue", "account"},
}


def _seconds(given: Any) -> Any:
    """Read "90s", "30m", "2h" or "1d", or a clock's "[days-]hours:minutes:seconds"."""
    if not isinstance(given, str | datetime.time):
        return given
    units = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
    if short := re.fullmatch(r"(\d+(?:\.\d+)?) ?([dhms])", str(given)):
        return float(short[1]) * units[short[2]]
    if clock := re.fullmatch(r"(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d)", str(given)):
        return sum(int(n) * unit for n, unit in zip(clock.groups("0"), units.values(), strict=True))
    raise ValueError(f'{given!r} is not a time such as "90s", "30m", "2h" or "01:30:00"')


def _enough_memory(size: int) -> int:
    if size < 1_000_000:
        raise ValueError(f'{size:,} bytes is too little; give a unit, as in "4GB"')
    return size


Seconds = Annotated[PositiveFloat, BeforeValidator(_seconds)]
Memory = Annotated[ByteSize, AfterValidator(_enough_memory)]
Word = Annotated[str, Field(pattern=r"^[\w.,@:/+-]+$")]
Line = Annotated[str, Field(pattern=r"^[^\n]+$")]


class Cluster(Options):
    """Where tasks run. docs/clusters.md gives the meaning and default of every key."""

    kind: Kind = "local"
    workers: PositiveInt | None = None
    threads: PositiveInt | None = None
    memory: Memory | None = None
    driver_memory: Memory | None = None
    wait: Seconds | None = None
    dashboard_port: Annotated[int, Field(ge=0, le=65_535)] | None = None

    address: str | None = None
    scheduler_file: str | None = None

    tls: bool = True
    tls_ca: str | None = None
    tls_cert: str | None = None
    tls_key: str | None = None

    min_workers: Annotated[int, Field(ge=0)] | None = None
    walltime: Annotated[Seconds, Field(ge=60)] | None = None
    interface: Word | None = None
    queue: Word | None = None
    account: Word | None = None
    directives: tuple[Line, ...] = ()
    prologue: tuple[str, ...] = ()
    python: Line | None = None
    folder: str | None = None

    @property
    def is_batch(self) -> bool:
        return self.kind in get_args(BatchKind)

    @property
    def patience(self) -> float:
        """How many seconds the job may go without any worker. Queues can be long."""
        return self.wait or (12 * 3_600 if self.is_batch else 300)

    def anchored(self, folder: str | os.PathLike[str]) -> Self:
        """These settings with every path absolute, taking relative ones from `folder`."""
        paths = {key: getattr(self, key) for key in (*_TLS_FILES, "scheduler_file")}
        if self.is_batch:
            paths["folder"] = self.folder or "dask-workers"
        given = {key: anchor(path, folder) for key, path in paths.items() if path}
        return self.model_copy(update=given)

    @model_validator(mode="before")
    @classmethod
    def _use_a_named_scheduler(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or "kind" in given:
            return given
        named = given.get("address") or given.get("scheduler_file")
        return {**given, "kind": "address"} if named or os.environ.get(ADDRESS_VARIABLE) else given

    @field_validator("kind", mode="before")
    @classmethod
    def _refuse_unknown_kinds(cls, kind: Any) -> Any:
        if kind not in get_args(Kind):
            raise ValueError(unknown("kind", kind, get_args(Kind)))
        return kind

    @model_validator(mode="after")
    def _refuse_keys_that_do_not_fit(self) -> Self:
        for key, field in type(self).model_fields.items():
            if key not in _KEYS[self.kind] and getattr(self, key) != field.default:
                kinds = ", ".join(kind for kind, keys in _KEYS.items() if key in keys)
                raise ValueError(f"{key} does not apply to kind {self.kind!r}, only to {kinds}")
        if self.address and self.scheduler_file:
            raise ValueError("give address or scheduler_file, not both")
        if len({getattr(self, key) is None for key in _TLS_FILES}) > 1:
            raise ValueError("give tls_ca, tls_cert and tls_key together")
        if self.tls_ca and not self.tls:
            raise ValueError("tls = false leaves no use for tls_ca, tls_cert and tls_key")
        if self.is_batch and not (self.workers and self.memory):
            raise ValueError(f'kind {self.kind!r} needs workers and memory (per worker, as "4GB")')
        if self.min_workers and self.workers and self.min_workers > self.workers:
            raise ValueError(f"min_workers is {self.min_workers}, but workers is {self.workers}")
        return self
