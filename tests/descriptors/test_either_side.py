import numpy as np
import pytest
from series import actions, body, described, sensors

from dasksice import InputError
from dasksice.descriptors.either_side import EitherSide
from dasksice.features.body import mirror


@pytest.mark.parametrize(
    "inner",
    [
        {"kind": "sice", "levels": 2, "baseline": True, "prepare": {"face": True, "joints": "key"}},
        {"kind": "sck", "prepare": {"joints": [7]}},
        {
            "kind": "temporal",
            "depth": 2,
            "of": {"kind": "covariance", "prepare": {"joints": "key"}},
        },
    ],
)
def test_a_clip_and_its_mirror_image_are_described_alike(inner):
    clips, wrapped = actions(2), EitherSide(of=inner)
    both = clips + [mirror(clip, body().skeleton) for clip in clips]
    plain, found = (described(one, both, body()) for one in (wrapped.of, wrapped))
    assert np.abs(plain[:2] - plain[2:]).max() > 0.01
    np.testing.assert_array_equal(found[:2], found[2:])
    np.testing.assert_array_equal(found[:2], np.maximum(plain[:2], plain[2:]))
    assert wrapped.kernel == wrapped.of.kernel


@pytest.mark.parametrize("schema", [sensors(3), body({"joints": 4})])
def test_it_needs_left_and_right(schema):
    with pytest.raises(InputError, match="left and right `pairs`"):
        EitherSide().shape(schema)
