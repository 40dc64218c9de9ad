"""Plain files under any fsspec URL."""

import errno
import json
import math
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import fsspec
import locket
from fsspec.implementations.local import LocalFileSystem

from dasksice.errors import InputError
from dasksice.store.redaction import redact

Location = str | os.PathLike[str]


def absolute(location: Location) -> str:
    """The same place, spelt so that it does not depend on a worker's current folder."""
    text = os.fspath(location).removeprefix("file://")
    return text.rstrip("/") if "://" in text else str(Path(text).expanduser().absolute())


def resolve(url: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system of a URL, and the path within it."""
    try:
        filesystem, path = fsspec.url_to_fs(url)
    except (ImportError, ValueError) as error:
        raise InputError(redact(f"{url}: {error}")) from None
    # Other processes write here too, so a remembered listing cannot be trusted.
    filesystem.invalidate_cache()
    return filesystem, path


def is_local(url: str) -> bool:
    return isinstance(resolve(url)[0], LocalFileSystem)


def exists(url: str) -> bool:
    filesystem, path = resolve(url)
    return bool(filesystem.exists(path))


def free_bytes(url: str) -> float:
    """The room left beside a folder that exists. Object stores have no limit."""
    return shutil.disk_usage(resolve(url)[1]).free if is_local(url) else math.inf


def children(url: str) -> list[str]:
    """The names inside a folder; none if there is no such folder."""
    filesystem, path = resolve(url)
    try:
        return sorted(name.rsplit("/", 1)[-1] for name in filesystem.ls(path, detail=False))
    except FileNotFoundError:
        return []


def details(url: str) -> dict[str, dict[str, Any]]:
    """What the file system knows of every file below `url`, by relative path."""
    filesystem, path = resolve(url)
    found = filesystem.find(path, detail=True)
    return {name.removeprefix(path).lstrip("/"): facts for name, facts in found.items()}


def remove(url: str) -> None:
    filesystem, path = resolve(url)
    if filesystem.exists(path):
        filesystem.rm(path, recursive=True)


def read_bytes(url: str) -> bytes:
    filesystem, path = resolve(url)
    return bytes(filesystem.cat_file(path))


def size(url: str) -> int:
    filesystem, path = resolve(url)
    return int(filesystem.size(path))


def read_into(url: str, target: memoryview, start: int = 0) -> int:
    """Fill `target` from the file's bytes at `start`, and say how many there were."""
    filesystem, path = resolve(url)
    with filesystem.open(path, "rb", cache_type="none") as file:
        file.seek(start)
        return int(file.readinto(target))


def write_bytes(url: str, content: bytes | memoryview) -> None:
    """Replace a file in one step, so that no reader ever sees a part of it."""
    filesystem, path = resolve(url)
    try:
        if is_local(url):
            _replace(Path(path), content)
        else:
            filesystem.pipe_file(path, bytes(content))
    except OSError as error:  # Neither a full disk nor an absent bucket names the file.
        raise OSError(error.errno or errno.EIO, error.strerror or str(error), url) from None


def _replace(path: Path, content: bytes | memoryview) -> None:
    draft = Path(f"{path}.{uuid.uuid4().hex}.partial")
    draft.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_json(url: str) -> Any:
    return json.loads(read_bytes(url))


def write_json(url: str, content: Any, indent: int | None = 2) -> None:
    write_bytes(url, (json.dumps(content, indent=indent, allow_nan=False) + "\n").encode())


def read_group(url: str, format: str) -> dict[str, Any] | None:
    """The attributes of the Zarr group at `url`, or None unless there is one of this `format`."""
    try:
        attributes = read_json(f"{url}/zarr.json")["attributes"]
    except (FileNotFoundError, NotADirectoryError, KeyError, TypeError, ValueError):
        return None
    return attributes if attributes.get("format") == format else None


def discard_if_garbled(url: str, format: str) -> None:
    """Remove a group of the cache whose attributes cannot be read, so that it is made again."""
    if exists(f"{url}/zarr.json") and read_group(url, format) is None:
        remove(url)


def write_group(url: str, attributes: dict[str, Any]) -> None:
    write_json(
        f"{url}/zarr.json", {"zarr_format": 3, "node_type": "group", "attributes": attributes}
    )


@contextmanager
def locked(url: str) -> Iterator[None]:
    """Wait for sole use of a lock file. Object stores, and some shared disks, have no locks."""
    with ExitStack() as stack:
        if is_local(url):
            with suppress(OSError):
                stack.enter_context(locket.lock_file(resolve(url)[1]))
        yield


@contextmanager
def scratch(parent: str | None = None) -> Iterator[str]:
    """A private folder that lasts for the block, under `parent` or else the temporary folder."""
    if parent is None:
        with tempfile.TemporaryDirectory(prefix="dasksice-") as folder:
            yield folder
        return
    url = f"{absolute(parent)}/.scratch-{uuid.uuid4().hex}"
    write_bytes(f"{url}/.keep", b"")
    try:
        yield url
    finally:
        remove(url)
