"""Paths and URLs in settings."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field


def _as_text(given: Any) -> Any:
    return os.fspath(given) if isinstance(given, os.PathLike) else given


Location = Annotated[str, BeforeValidator(_as_text), Field(min_length=1)]


def anchor(location: str, folder: str | os.PathLike[str]) -> str:
    """The location in full. A relative path starts from `folder`, which may be a URL."""
    if "://" in location:
        return location
    path = Path(location).expanduser()
    if "://" in str(folder) and not path.is_absolute():
        return f"{str(folder).rstrip('/')}/{location}"
    return os.path.normpath(Path(folder).absolute() / path)
