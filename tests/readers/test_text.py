from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dasksice.errors import InputError
from dasksice.readers import limits
from dasksice.readers.text import parse_rows, read_text

PATH = Path("numbers.txt")


@given(
    st.lists(st.floats(), min_size=1, max_size=20),
    st.sampled_from(["{!r}", "{:.6f}", "{:.18e}", "{:+.3G}", "{:.25f}"]),
)
@example([np.finfo(float).max], "{:.18e}")
def test_numbers_are_those_of_python(values, spelling):
    words = [spelling.format(value) for value in values]
    parsed = parse_rows(" ".join(words), PATH).values
    np.testing.assert_allclose(parsed, [float(word) for word in words], rtol=5e-16)


@given(st.text("0123456789+-.e \t\n", max_size=12))
def test_exactly_what_python_calls_a_number_is_accepted(text):
    try:
        expected = [float(word) for word in text.split()]
    except ValueError:
        with pytest.raises(InputError, match="is not a number"):
            parse_rows(text, PATH)
    else:
        np.testing.assert_allclose(parse_rows(text, PATH).values, expected, rtol=5e-16)


def test_rows_keep_their_lines_past_blanks_and_comments():
    text = "1,5; ;NA\n\n # note\n-2;3;4"
    rows = parse_rows(text, PATH, first_line=7, delimiter=";", decimal=",", words={"NA": -9})
    np.testing.assert_array_equal(rows.matrix(), [[1.5, np.nan, -9], [-2, 3, 4]])
    assert rows.lines.tolist() == [7, 10]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n3 1_000", r"line 2: '1_000' \(value 2\) is not a number"),
        ("1 2\n\n3", "line 3: expected 2 values, found 1"),
        ("# nothing", "holds no numbers"),
        ("0 " * (limits.MAX_CHANNELS + 1), "100,001 channels is past the limit of 100,000"),
    ],
    ids=["word", "short", "empty", "wide"],
)
def test_faults_name_their_place(text, message):
    with pytest.raises(InputError, match=message):
        parse_rows(text, PATH).matrix()


def test_utf_16_is_refused_by_name(tmp_path):
    (path := tmp_path / "wide.txt").write_text("1 2", "utf-16")
    with pytest.raises(InputError, match="UTF-16"):
        read_text(path)
