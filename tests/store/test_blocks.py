import numpy as np
import pytest
import zarr

from dasksice.store.blocks import Block, DamagedBlock
from dasksice.store.fingerprints import checksum

VALUES = np.arange(24, dtype=np.float32).reshape(6, 2, 2)


@pytest.mark.parametrize(
    "array", [VALUES, VALUES.T, np.array(3.0), np.array([True]), np.zeros((0, 2))]
)
def test_a_block_reads_back_and_is_a_zarr_array(tmp_path, array):
    block = Block(str(tmp_path / "block"))
    assert block.notes() is None
    block.write(array, {"note": 1})
    assert block.notes() == {"note": 1}
    np.testing.assert_array_equal(block.read(), array, strict=True)
    np.testing.assert_array_equal(zarr.open_array(block.url, mode="r")[...], array)


def test_rows_are_read_alone_and_checked(tmp_path):
    block, rows = Block(str(tmp_path)), np.array([1, 1, 4])
    block.write(VALUES)
    checksums = np.array([checksum(row) for row in VALUES[rows]], np.uint64)
    np.testing.assert_array_equal(list(block.read_rows(rows, checksums, (2, 2))), VALUES[rows])
    with pytest.raises(DamagedBlock):
        list(block.read_rows(rows + 1, checksums, (2, 2)))


@pytest.mark.parametrize(
    ("name", "damage", "looks_finished"),
    [
        ("c.0.0.0", lambda content: content[:-1], False),
        ("c.0.0.0", lambda content: content[:-1] + b"\0", True),
        ("c.0.0.0", None, False),
        ("zarr.json", lambda content: content[:50], False),
        ("zarr.json", None, False),
    ],
)
def test_damage_is_never_read_as_values(tmp_path, name, damage, looks_finished):
    block, file = Block(str(tmp_path)), tmp_path / name
    block.write(VALUES)
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    assert block.is_finished() == looks_finished
    with pytest.raises(DamagedBlock, match="damaged or missing"):
        block.read()
