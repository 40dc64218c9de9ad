"""Content hashes: the keys of the cache and the checksums of what is stored."""

import json
from typing import Any

import numpy as np
import xxhash
from pydantic import BaseModel


def checksum(array: np.ndarray) -> int:
    """A 64-bit hash of a numeric array's shape and bytes."""
    hasher = xxhash.xxh3_64(repr(array.shape).encode())
    hasher.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return hasher.intdigest()


def fingerprint(*parts: Any) -> str:
    """A 128-bit hash of any mix of JSON values, numeric arrays and settings."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True, default=_plain).encode())


def _plain(value: BaseModel | np.ndarray | np.generic) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    return checksum(value) if isinstance(value, np.ndarray) else value.item()
