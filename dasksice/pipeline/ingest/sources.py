"""Which files a source stands for, and the id of each."""

import glob
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import translate
from pathlib import Path

from dasksice.errors import InputError, some
from dasksice.readers.base import Reader
from dasksice.store import files
from dasksice.store.redaction import redact

_DIGITS = re.compile("([0-9]+)")

# The id of each file, by its path. Dask pickles a task several times, so these are plain strings.
Sources = dict[str, str]


def find_sources(
    sources: Sequence[str], reader: Reader, patterns: Sequence[str], others: Sequence[str]
) -> Sources:
    """The files, in natural order. An id is the path below the source, without the suffix.

    Searches pass over hidden files and `others`, such as labels.
    """
    patterns = patterns or reader.patterns
    wanted = re.compile("|".join(map(translate, patterns)), re.IGNORECASE)
    unwanted = {path for other in others if "://" not in other for path in expand(other)}
    found: dict[str, None] = {}
    roots = set()
    for source in sources:
        for place in expand(source):
            if Path(place).is_dir():
                roots.add(place)
                paths = _search(place, wanted, reader)
                found |= dict.fromkeys(path for path in paths if path not in unwanted)
            elif place not in unwanted:
                roots.add(place.rpartition(os.sep)[0] or os.sep)
                found[place] = None
    if not found:
        raise InputError(
            f"{some(sources)}: no file is named like {some(patterns, 10)}; "
            'check the format, or give the names as in files = "*.log"'
        )
    skipped = len(os.path.commonpath(list(roots)).rstrip(os.sep)) + 1
    names = [path[skipped:].replace(os.sep, "/") for path in found]
    stems = [
        name.rpartition(".")[0] if "." in name[name.rfind("/") + 2 :] else name for name in names
    ]
    uses = Counter(stems)
    ids = [stem if uses[stem] == 1 else name for name, stem in zip(names, stems, strict=True)]
    return dict(zip(found, ids, strict=True))


def expand(location: str) -> list[str]:
    """The local paths that a path, or a pattern with * in it, stands for."""
    path = os.path.normpath(files.absolute(location))
    if Path(path).exists():
        return [path]
    if matches := glob.glob(path, recursive=True):  # noqa: PTH207  The pattern is absolute.
        return sorted(matches, key=_natural)
    raise InputError(f"{location}: no such file or folder")


@contextmanager
def local_copies(locations: Sequence[str]) -> Iterator[list[str]]:
    """The locations as local paths. Remote ones are fetched to a temporary folder."""
    if not any(map(is_remote, locations)):
        yield [files.absolute(location) for location in locations]
        return
    with tempfile.TemporaryDirectory(prefix="dasksice-") as folder:
        yield [_fetch(one, Path(folder)) if is_remote(one) else one for one in locations]


def is_remote(location: str) -> bool:
    return "://" in files.absolute(location)


def remote_listing(url: str) -> dict[str, str]:
    """A mark of the present content of each file that a URL stands for."""
    filesystem, path = files.resolve(url)
    try:
        places = filesystem.glob(path) if "*" in path else [path]
        found = sorted(name for place in places for name in filesystem.find(place))
        marks = {name: filesystem.ukey(name) for name in found}
    except OSError as error:
        raise InputError(redact(f"{url}: {error}")) from None
    if not marks:
        raise InputError(f"{redact(url)}: no such file or folder")
    return marks


def _fetch(url: str, folder: Path) -> str:
    filesystem, path = files.resolve(url)
    names = [name for name in remote_listing(url) if ".." not in name.split("/")]
    copies = [folder / name.lstrip("/") for name in names]
    for copy in copies:
        copy.parent.mkdir(parents=True, exist_ok=True)
    filesystem.get(names, [str(copy) for copy in copies])
    return str(folder / path.lstrip("/"))


def _search(root: str, wanted: re.Pattern[str], reader: Reader) -> list[str]:
    found, visited = [], set()
    for folder, subfolders, names in os.walk(root, followlinks=True, onerror=_refuse):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not _is_hidden(name))
        for name in names:
            path = folder + os.sep + name
            if (wanted.match(name) or wanted.match(path, len(root) + 1)) and not _is_hidden(name):
                found.append(path)
    return reader.select(sorted(found, key=lambda path: _natural(path[len(root) :])))


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename}: {error.strerror}")


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def _natural(path: str) -> list[str | int]:
    pieces: list = _DIGITS.split(path)
    pieces[1::2] = map(int, pieces[1::2])
    return [*pieces, -1, path]
