"""Whatever happens to a file, its reader gives records or one short error that names it."""

import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_files import SAMPLES, read

from dasksice.errors import InputError
from dasksice.readers import FORMATS, limits

EACH_SAMPLE = pytest.mark.parametrize(
    ("format", "writer"), SAMPLES, ids=[writer.__name__ for _, writer in SAMPLES]
)
WORDS = [b"nan", b"inf", b"-1", b"0", b"0.5", b"1e308", b"1e999", b"99999999999", b"9" * 5000]
WORDS += [b"", b"\n", b"\xff", b"x", b"?", b"'", b":", b"{", b"}", b"[]", b"null", b"end", b"root"]


def damaged(data, random):
    at = random.randrange(len(data))
    lines = data.split(b"\n")
    line = random.randrange(len(lines))
    # Counts and sizes live near the start, so half of the replaced words come from there.
    word = random.choice([*re.finditer(rb"[^\s,:]+", data[: random.choice([200, len(data)])])])
    return random.choice(
        [
            data[:at],
            data[:at] + bytes([random.randrange(256)]) + data[at + 1 :],
            data[:at] + data[at + random.randrange(1, 60) :],
            data[: word.start()] + random.choice(WORDS) + data[word.end() :],
            b"\n".join(lines[:line] + lines[line + 1 :]),
            b"\n".join([*lines[:line], random.choice(lines), *lines[line:]]),
        ]
    )


def test_every_format_has_a_sample():
    assert {format for format, _ in SAMPLES} == FORMATS.keys() - {"table", "images"}


@EACH_SAMPLE
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:We do not support byte ordering")
def test_damage_gives_records_or_a_clear_error(format, writer, tmp_path):
    path = writer(tmp_path)
    originals = {file: file.read_bytes() for file in sorted(tmp_path.rglob("*.*"))}
    assert read(format, path)
    refusals = []

    @settings(max_examples=100)
    @given(st.randoms(use_true_random=True))
    def check(random):
        file = random.choice([*originals])
        file.write_bytes(damaged(originals[file], random))
        tracemalloc.start()
        try:
            assert all(record.values.ndim in (2, 3) for record in read(format, path))
        except InputError as error:
            refusals.append(str(error))
            assert str(error).startswith(str(tmp_path)) and len(str(error)) < 500
        finally:
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            file.write_bytes(originals[file])
        assert peak < 20e6

    check()
    assert refusals


@EACH_SAMPLE
def test_empty_missing_and_oversized_files_are_refused(format, writer, tmp_path):
    path = writer(tmp_path)
    for size, cause in [(0, "the file is empty"), (limits.MAX_FILE_BYTES + 1, "past the limit")]:
        with path.open("wb") as file:
            file.truncate(size)
        with pytest.raises(InputError, match=cause):
            read(format, path)
    path.unlink()
    with pytest.raises(InputError, match="No such file"):
        read(format, path)


TEXTS = [pair for pair in SAMPLES if not re.search("np[yz]|mat", pair[1].__name__)]
EACH_TEXT = pytest.mark.parametrize(
    ("format", "writer"), TEXTS, ids=[writer.__name__ for _, writer in TEXTS]
)


@EACH_TEXT
def test_a_garbled_number_is_found_on_its_line(format, writer, tmp_path):
    path = writer(tmp_path)
    text = path.read_text()
    digit = [*re.finditer(r"\d(?=,| -?\d)", text)][-1]
    path.write_text(f"{text[: digit.start()]}x{text[digit.end() :]}")
    line = text.count("\n", 0, digit.start()) + 1
    with pytest.raises(InputError, match=rf"{path.name}.*line {line}\b"):
        read(format, path)


@EACH_TEXT
def test_files_saved_on_windows_read_the_same(format, writer, tmp_path):
    path = writer(tmp_path)
    expected = read(format, path)
    for file in tmp_path.rglob("*.*"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b" \r\n") + b"\r\n")
    for record, original in zip(read(format, path), expected, strict=True):
        np.testing.assert_array_equal(record.values, original.values)
        assert record.columns == original.columns
