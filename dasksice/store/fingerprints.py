"""Content hashes: the keys of the cache and the checksums of what is stored."""

import json
from collections.abc import Mapping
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


def sealed(header: Mapping[str, Any], *beside: Any) -> dict[str, Any]:
    """The header with a fingerprint of itself, and of anything that is stored `beside` it."""
    return {**header, "seal": fingerprint(header, *beside)}


def is_sound(header: Mapping[str, Any], *beside: Any) -> bool:
    """Whether all is as it was when it was `sealed`."""
    content = {key: value for key, value in header.items() if key != "seal"}
    return header.get("seal") == fingerprint(content, *beside)


def _plain(value: BaseModel | np.ndarray | np.generic) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    return checksum(value) if isinstance(value, np.ndarray) else value.item()
