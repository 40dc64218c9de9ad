import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from ingesting import noise, opened, save, scratch, viewed

from dasksice import InputError, write_store
from dasksice.features.skeletons import LAYOUTS
from dasksice.pipeline.ingest import cleaning, conform

NAN = np.nan


def cleaned(values, **options):
    store = write_store(scratch(), [values], **options)
    return store.rows().read()[0], store.counts


def test_holes_are_interpolated_and_padding_is_dropped():
    values = np.array([[NAN, 5], [2, np.inf], [NAN, NAN], [-999, 8], [8, 9], [NAN, NAN]])
    frames, counts = cleaned(values, missing=[-999])
    np.testing.assert_array_equal(frames, [[2, 5], [2, 6], [6, 8], [8, 9]])
    assert counts == {cleaning.EMPTY_FRAMES: 2, cleaning.INTERPOLATED: 3}
    assert np.isinf(values[1, 1])


def test_a_code_matches_after_rounding_to_float32():
    frames, _ = cleaned(np.float32([[1, 0], [-999.9, 1], [3, 0]]), missing=[-999.9])
    assert frames[1, 0] == 2


def test_frames_of_zeros_are_empty_only_in_a_skeleton():
    values = noise(5, 60)
    values[[0, 3]] = 0
    assert len(cleaned(values)[0]) == 5
    frames, counts = cleaned(values, skeleton="kinect-v1")
    np.testing.assert_array_equal(frames, values[[1, 2, 4]])
    assert counts == {cleaning.EMPTY_FRAMES: 2}


def test_a_clip_with_nobody_keeps_its_row_and_is_named(caplog):
    frames, counts = cleaned(np.zeros((4, 20, 3)))
    assert frames.shape == (1, 60)
    assert counts[cleaning.NOBODY] == 1
    assert "sequence 0" in caplog.text


def test_odd_but_sound_sequences_are_kept_and_counted():
    store = write_store(scratch(), [noise(1), noise() * [1, 0, 1], noise() * [1, NAN, 1]])
    expected = {cleaning.ONE_FRAME: 1, cleaning.CONSTANT: 2, cleaning.UNSEEN_CHANNELS: 1}
    assert store.counts == expected


def test_a_flat_joint_at_the_origin_was_missed_unless_it_is_the_centre():
    pixels = 100 + np.arange(5)[:, None, None] + noise(3, 2)
    holed = pixels.copy()
    holed[2, 1] = 0
    frames, counts = cleaned(holed)
    np.testing.assert_allclose(frames, pixels.reshape(5, 6))
    assert counts == {cleaning.MISSED_JOINTS: 1}
    centred = pixels - pixels[:, :1]
    np.testing.assert_array_equal(cleaned(centred)[0], centred.reshape(5, 6))


def test_a_joint_never_seen_is_put_on_its_neighbour():
    layout, joints = LAYOUTS["kinect-v1"], noise(4, 60).reshape(4, 20, 3)
    elbow, wrist, hand = layout.indices(["left_elbow", "left_wrist", "left_hand"])
    joints[:, [wrist, hand]] = NAN
    frames, counts = cleaned(joints, skeleton=layout)
    np.testing.assert_array_equal(frames.reshape(4, 20, 3)[:, hand], joints[:, elbow])
    assert counts[cleaning.UNSEEN_JOINTS] == 2


def test_a_confidence_is_never_a_coordinate():
    points = 100 + noise(4, 34).reshape(4, 17, 2)
    scored = np.dstack([points, np.full((4, 17), 0.9)])
    np.testing.assert_array_equal(cleaned(scored, skeleton="coco")[0], points.reshape(4, 34))


def test_files_arrays_and_predictions_share_the_policy(tmp_path):
    values = noise()
    values[[0, 4, 7], [0, 1, 1]] = NAN, np.inf, NAN
    from_file = opened(save(tmp_path / "a.csv", values))
    frames, counts = cleaned(values)
    np.testing.assert_array_equal(from_file.rows().read()[0], frames)
    np.testing.assert_array_equal(conform([values], from_file.schema)[0], frames)
    assert from_file.counts == counts


def test_conform_matches_named_columns_and_refuses_other_shapes():
    schema = write_store(scratch(), [noise()], channels=["a", "b", "c"]).schema
    shuffled = pd.DataFrame(noise(), columns=["A", "b", "c"])[["c", "A", "b"]]
    np.testing.assert_array_equal(conform([shuffled], schema)[0], noise())
    with pytest.raises(InputError, match=r"sequence 1 .* 4 channels, not 3 channels"):
        conform([noise(), noise(channels=4)], schema)
    with pytest.raises(InputError, match="lacks c; has d besides"):
        conform([shuffled.rename(columns={"c": "d"})], schema)


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 6), st.integers(1, 3), st.integers(2, 3)),
        elements=st.sampled_from([0, 0, 1.5, -2, NAN, np.inf]),
    ),
    st.booleans(),
)
def test_whatever_is_accepted_is_finite(values, flat):
    values = values.reshape(len(values), -1) if flat else values
    schema = write_store("memory://shape", [np.ones_like(values)], overwrite=True).schema
    try:
        (frames,) = conform([values], schema)
    except InputError as error:
        assert "every value is missing" in str(error) or "no joint has" in str(error)
    else:
        assert np.isfinite(frames).all()
        assert frames.shape[1] == values[0].size


def test_a_code_matches_in_float32_values_that_are_scaled(tmp_path):
    np.save(tmp_path / "a.npy", np.float32([[1000, 0], [-9999, 1], [3000, 0]]))
    (frames,) = opened(tmp_path, format="numpy", scale=0.001, missing=-9999).rows().read()
    assert frames[1, 0] == pytest.approx(2)


def test_cleaning_a_store_further_adds_to_its_counts():
    values = np.array([[1, 5], [NAN, 5], [NAN, 5], [-999, 5], [5, 5]])
    store = viewed(write_store(scratch(), [values]), missing=-999)
    assert store.counts == {cleaning.INTERPOLATED: 3, cleaning.CONSTANT: 1}
