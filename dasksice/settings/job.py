"""A job file: its tables, and how it is read."""

import json
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import fsspec
from pydantic import Field, StrictInt

from dasksice.descriptors import AnyDescriptor
from dasksice.errors import InputError
from dasksice.options import Options, Several
from dasksice.settings.cluster import Cluster
from dasksice.settings.data import Data
from dasksice.settings.locations import anchor
from dasksice.settings.model import ModelSettings
from dasksice.settings.overrides import apply_overrides
from dasksice.settings.split import Split

MAX_JOB_BYTES = 2**24


class CacheSettings(Options):
    path: str = Field("dasksice-cache", min_length=1)


class Evaluation(Options):
    permutations: StrictInt = Field(0, ge=0, le=100_000)


class Method(Options):
    """What a job and an estimator both say. With no descriptor, the default recipe is used."""

    descriptor: Several[AnyDescriptor] = ()
    model: ModelSettings = ModelSettings()


class Job(Method):
    """Everything a run is told."""

    data: Data
    split: Split | None = None
    evaluation: Evaluation = Evaluation()
    cluster: Cluster | None = None
    cache: CacheSettings = CacheSettings()
    sweep: dict[str, Any] = {}  # noqa: RUF012  Pydantic copies defaults.


@dataclass(frozen=True)
class JobFile:
    """A job's tables as written, and the `folder` that their relative paths start from."""

    tables: dict[str, Any]
    folder: str
    name: str = "job"

    @classmethod
    def read(cls, source: str | os.PathLike[str] | Mapping[str, Any]) -> "JobFile":
        """From a TOML file at any fsspec URL, or from the same tables as a mapping."""
        if isinstance(source, Mapping):
            return cls(dict(source), str(Path.cwd()))
        name = os.fspath(source)
        url = name if "://" in name else str(Path(name).expanduser().absolute())
        try:
            with fsspec.open(url, "rt", encoding="utf-8-sig") as file:
                text = file.read(MAX_JOB_BYTES + 1)
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            raise InputError(f"{name}: there is no such job file") from None
        except UnicodeDecodeError:
            raise InputError(f"{name} is not UTF-8 text; save the job file as UTF-8") from None
        except (ImportError, ValueError) as error:  # No file system serves the URL.
            raise InputError(f"{name}: {error}") from None
        if len(text) > MAX_JOB_BYTES:
            raise InputError(f"{name}: a job file is at most {MAX_JOB_BYTES // 2**20} MB")
        try:
            return cls(tomllib.loads(text), url.replace(os.sep, "/").rpartition("/")[0], name)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{name} is not valid TOML: {error}") from None

    def overridden(self, assignments: Iterable[str]) -> "JobFile":
        return replace(self, tables=apply_overrides(self.tables, assignments))

    def as_json(self) -> dict[str, Any]:
        return json.loads(json.dumps(self.tables, default=str))

    def cache(self) -> str:
        path = CacheSettings.parse(self.tables.get("cache", {}), f"{self.name}: cache").path
        return anchor(path, self.folder).rstrip("/")

    def job(self) -> Job:
        """The validated job, with every location absolute."""
        job = Job.parse(self.tables, self.name)
        local_folder = Path.cwd() if "://" in self.folder else Path(self.folder)
        anchored = {
            "data": job.data.anchored(self.folder),
            "cluster": job.cluster and job.cluster.anchored(local_folder),
            "cache": CacheSettings(path=self.cache()),
        }
        return job.model_copy(update=anchored)
