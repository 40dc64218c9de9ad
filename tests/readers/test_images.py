import sys

import cv2
import numpy as np
import pytest
import tifffile
from pictures import COLOUR, GREY, picture
from PIL import Image

from dasksice.errors import InputError
from dasksice.readers import images, make_reader

ORIENTATION = 0x0112


def read(path, **options):
    return list(make_reader("images", options).read(path))


def saved(folder, pixels, name="a.png", mode=None, **options):
    image = Image.fromarray(pixels.squeeze())
    (image.convert(mode) if mode else image).save(folder / name, **options)
    return folder / name


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "ppm"])
@pytest.mark.parametrize("channels", [1, 3])
def test_lossless_files_come_back_exactly(tmp_path, suffix, channels):
    pixels = picture(0, channels=channels)
    (record,) = read(saved(tmp_path, pixels, f"a.{suffix}"))
    np.testing.assert_array_equal(record.values, pixels, strict=True)
    assert len(record.channels) == channels


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
def test_sixteen_bits_are_kept(tmp_path, name):
    pixels = np.random.default_rng(0).integers(2**16, size=(9, 7, 1), dtype=np.uint16)
    path = saved(tmp_path, pixels, name)
    np.testing.assert_array_equal(read(path)[0].values, pixels, strict=True)
    np.testing.assert_array_equal(read(path, colour="rgb")[0].values, pixels.repeat(3, axis=2))


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_sixteen_bit_colour_is_kept(tmp_path, name):
    pixels = np.random.default_rng(0).integers(2**12, size=(8, 6, 3), dtype=np.uint16)
    cv2.imwrite(str(path := tmp_path / name), pixels[..., ::-1])
    np.testing.assert_array_equal(read(path)[0].values, pixels, strict=True)
    halved = pixels.reshape(4, 2, 3, 2, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(read(path, longest_side=4)[0].values, halved, atol=1)
    grey = pixels @ [[0.299], [0.587], [0.114]]
    np.testing.assert_allclose(read(path, colour="grey")[0].values, grey, atol=2)


def test_sixteen_bit_tiffs_are_upright_and_planar_ones_unscrambled(tmp_path):
    pixels = np.random.default_rng(0).integers(2**16, size=(8, 6, 3), dtype=np.uint16)
    tifffile.imwrite(path := tmp_path / "a.tif", pixels, extratags=[(ORIENTATION, "H", 1, 6, True)])
    np.testing.assert_array_equal(read(path)[0].values, np.rot90(pixels, -1))
    planar = {"planarconfig": "separate", "photometric": "rgb", "compression": "zlib"}
    tifffile.imwrite(path, pixels.transpose(2, 0, 1), **planar)
    np.testing.assert_array_equal(read(path)[0].values, pixels >> 8)


def test_floats_are_kept_and_wide_integers_refused(tmp_path):
    pixels = np.linspace(-5, 1e6, 12).reshape(3, 4, 1)
    (record,) = read(saved(tmp_path, pixels.astype("f4"), "a.tif"))
    np.testing.assert_array_equal(record.values, pixels.astype("f4"))
    with pytest.raises(InputError, match=r"a\.tif: integer pixels"):
        read(saved(tmp_path, pixels.astype("i4"), "a.tif"))


@pytest.mark.parametrize("channels", [2, 4])
def test_what_transparency_hides_becomes_white(tmp_path, channels):
    pixels = picture(0, channels=channels)
    pixels[:20, :, -1], pixels[20:, :, -1] = 0, 255
    (record,) = read(saved(tmp_path, pixels))
    assert (record.values[:20] == 255).all()
    np.testing.assert_array_equal(record.values[20:], pixels[20:, :, :-1])


@pytest.mark.parametrize(
    ("mode", "name", "channels"), [("P", "a.gif", 3), ("CMYK", "a.tif", 3), ("1", "a.png", 1)]
)
def test_other_modes_become_grey_or_colour(tmp_path, mode, name, channels):
    pixels = np.kron(np.eye(2, dtype=np.uint8) * 255, np.ones((4, 4), np.uint8))[..., None]
    (record,) = read(saved(tmp_path, pixels.repeat(3, axis=2), name, mode), colour="rgb")
    np.testing.assert_array_equal(record.values[..., :channels], pixels.repeat(channels, axis=2))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1), (8, 1)])
def test_photographs_are_turned_upright(tmp_path, name, orientation, turns):
    exif, pixels = Image.Exif(), picture(0, channels=1)
    exif[ORIENTATION] = orientation
    (plain,) = read(saved(tmp_path, pixels, name))
    (turned,) = read(saved(tmp_path, pixels, name, exif=exif))
    np.testing.assert_array_equal(turned.values, np.rot90(plain.values, turns))


def test_only_larger_images_are_shrunk(tmp_path):
    pixels = picture(0, (40, 48))
    path = saved(tmp_path, pixels)
    expected = pixels.reshape(20, 2, 24, 2, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(read(path, longest_side=24)[0].values, expected, atol=1)
    np.testing.assert_array_equal(read(path, longest_side=99)[0].values, pixels)


def test_tiles_know_their_places(tmp_path):
    pixels = picture(0, (40, 50))
    path = saved(tmp_path, pixels)
    records = read(path, tile=16)
    assert [record.name for record in records] == ["0-0", "0-1", "0-2", "1-0", "1-1", "1-2"]
    assert [record.columns["checker"] for record in records] == [0, 1, 0, 1, 0, 1]
    np.testing.assert_array_equal(records[5].values, pixels[16:32, 32:48])
    with pytest.raises(InputError, match="50 x 40 pixels hold no tile"):
        read(path, tile=41)


def test_one_colour_file_makes_all_colour_unless_a_model_says_otherwise(tmp_path):
    grey, colour = saved(tmp_path, picture(0, channels=1), "a.gif"), saved(tmp_path, picture(0))
    reader = make_reader("images", {})
    assert reader.suited_to([grey, tmp_path / "absent.png"], None).colour == "grey"
    assert reader.suited_to([grey, colour], None).colour == "rgb"
    assert reader.suited_to([grey], COLOUR).colour == "rgb"
    (record,) = reader.suited_to([colour], GREY).read(colour)
    assert record.counts == {"colour images made grey": 1}


def test_damaged_and_oversized_files_are_refused_by_name(tmp_path, monkeypatch):
    path = saved(tmp_path, picture(0))
    whole = path.read_bytes()
    for content in (b"", b"not a picture", whole[: len(whole) // 2]):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"a\.png"):
            read(path)
    monkeypatch.setattr(images, "MAX_PIXELS", 1000)
    with pytest.raises(InputError, match="1,920 pixels is past the limit"):
        read(path)


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.raises(InputError, match=r"dasksice\[images\]"):
        make_reader("images", {}).suited_to([], None)
