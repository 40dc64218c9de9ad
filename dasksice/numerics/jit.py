"""The one Numba policy: serial, free of the GIL, and cached on disk."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def jit(function: Function) -> Function:
    """Compile `function` on first use. Dask supplies the parallelism, so kernels stay serial."""
    compiled: Any = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    # Where neither the package nor the home folder is writable, each process compiles for itself.
    with suppress(RuntimeError):
        compiled.enable_caching()
        # Numba watches a function's own file only, yet compiles in what it calls from others.
        folders = (Path(function.__code__.co_filename).parent, Path(__file__).parent)
        compiled._cache._cache_file._source_stamp = tuple(map(_stamp, folders))
    return cast(Function, compiled)


@cache
def _stamp(folder: Path) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(folder.glob("*.py"))))).hexdigest()
