"""The folder that a run or a sweep fills."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from dasksice.errors import InputError
from dasksice.store import files
from dasksice.store.redaction import redact
from dasksice.version import __version__

RESOLVED_JOB = "resolved-job.json"
_PACKAGES = ("dask", "distributed", "numba", "numpy", "scikit-learn", "scipy", "zarr")


@dataclass(frozen=True)
class OutputFolder:
    """It will hold files with these `names`. The first says that the work is finished."""

    url: str
    names: Sequence[str]

    @classmethod
    def claim(cls, location: files.Location, names: Sequence[str], job: Any) -> "OutputFolder":
        """Check now, not after hours of work, that results can go here and destroy nothing."""
        folder = cls(files.absolute(location), names)
        if not files.exists(folder / RESOLVED_JOB):
            if taken := [name for name in names if files.exists(folder / name)]:
                raise InputError(f"{folder / taken[0]} is not from dasksice; choose another folder")
            try:
                folder.describe(job)
            except (FileExistsError, NotADirectoryError, PermissionError) as error:
                raise InputError(f"cannot write to {folder.url}: {error.strerror}") from None
        return folder

    def __truediv__(self, name: str) -> str:
        return f"{self.url}/{name}"

    def begin(self, job: Any) -> None:
        """Clear an earlier run's results, so that they are never taken for this one's."""
        for name in self.names:
            files.remove(self / name)
        self.describe(job)

    def describe(self, job: Any) -> None:
        versions = {"dasksice": __version__, "python": platform.python_version()}
        versions |= {package: version(package) for package in _PACKAGES}
        files.write_json(self / RESOLVED_JOB, {"job": redact(job), "versions": versions})
