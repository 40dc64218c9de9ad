"""A check on the tagged elements of a version 5 to 7 MATLAB file.

SciPy trusts their type codes and sizes, so one damaged byte can crash its process or make it
allocate gigabytes.
"""

import struct
import zlib
from collections.abc import Iterator
from math import prod
from pathlib import Path

from dasksice.readers.limits import MAX_FILE_BYTES, check_count

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 5, 16, 17
_COMPLEX = 0x800

# How many plain elements a matrix of each class starts with. Real numbers have four.
_PLAIN_PARTS = {_CELL: 3, _STRUCT: 5, _OBJECT: 6, _SPARSE: 6, _FUNCTION: 3}


def sound_bytes(path: Path) -> bytes:
    """The file with its variables decompressed, or a `ValueError` if they do not add up."""
    data = memoryview(path.read_bytes())
    order = "<" if data[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">"
    parts, size = [data[:_HEADER_BYTES]], 0
    for code, body in _elements(data[_HEADER_BYTES:], order):
        if code == _COMPRESSED:
            inflater = zlib.decompressobj()
            inflated = inflater.decompress(body, MAX_FILE_BYTES + 1 - size)
            check_count(path, size := size + len(inflated), "unpacked bytes", MAX_FILE_BYTES)
            code, body = next(_elements(memoryview(inflated), order), (0, body))
        if code != _MATRIX:
            raise ValueError("a variable is damaged")
        _check_matrix(body, order)
        parts += [memoryview(struct.pack(f"{order}II", code, len(body))), body]
    return b"".join(parts)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    start = 0
    while start < len(data):
        code, size = struct.unpack_from(f"{order}II", data, start)
        # Up to four bytes of data may share the tag.
        tag, code, size = (4, code & 0xFFFF, code >> 16) if code >> 16 else (8, code, size)
        if start + tag + size > len(data) or (tag == 4 and (size > 4 or code == _MATRIX)):
            raise ValueError("a variable is cut short")
        yield code, data[start + tag : start + tag + size]
        start += tag + size + (0 if code == _COMPRESSED else -(tag + size) % 8)


def _check_matrix(body: memoryview, order: str) -> None:
    if not body:
        return
    codes, parts = zip(*_elements(body, order), strict=True)
    flags, _ = struct.unpack(f"{order}II", parts[0])
    kind, plain = flags & 0xFF, _PLAIN_PARTS.get(flags & 0xFF, 4)
    cells = 1
    if kind != _OPAQUE:
        shape = struct.unpack(f"{order}{len(parts[1]) // 4}I", parts[1])
        cells = prod(shape) if len(shape) >= 2 else len(body) + 1
    if kind in (_STRUCT, _OBJECT):
        (name_bytes,) = struct.unpack(f"{order}I", parts[plain - 2])
        nested = cells * (len(parts[plain - 1]) // name_bytes)
    else:
        nested = {_CELL: cells, _FUNCTION: 1, _OPAQUE: 1}.get(kind, 0)
        plain += _SPARSE <= kind < _FUNCTION and bool(flags & _COMPLEX)
    if not (
        _PLAIN_TYPES.issuperset(codes[:plain])
        and codes[plain:].count(_MATRIX) == nested == len(codes) - plain
        and (kind == _SPARSE or cells <= len(body))
    ):
        raise ValueError("a variable's parts do not fit its type and shape")
    for part in parts[plain:]:
        _check_matrix(part, order)
