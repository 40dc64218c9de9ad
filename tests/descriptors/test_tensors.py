"""What SCK, DCK and TOSST all promise, and what the two skeleton descriptors share."""

import tracemalloc

import numpy as np
import pytest
import tensor_reference
from numpy.testing import assert_allclose

from dasksice.descriptors.dck import Dck
from dasksice.descriptors.sck import Sck
from dasksice.descriptors.tosst import Tosst
from dasksice.errors import InputError
from dasksice.features.schema import Schema
from dasksice.features.simulation import Simulation
from dasksice.features.skeletons import LAYOUTS, resolve_skeleton

FLAT = {
    "joints": ["hip", "chest", "left_hand", "right_hand"],
    "dimensions": 2,
    "bones": [["hip", "chest"], ["chest", "left_hand"], ["chest", "right_hand"]],
    "centre": "hip",
}
PUBLISHED_SCK = {"velocity": 0, "pivots": 5, "time_pivots": 6, "prepare": {"joints": "all"}}


def kind_of(descriptor):
    return descriptor.kind


every_kind = pytest.mark.parametrize("descriptor", [Sck(), Dck(), Tosst(components=4)], ids=kind_of)
for_skeletons = pytest.mark.parametrize("kind", [Sck, Dck])


def schema_of(layout):
    skeleton = resolve_skeleton(layout)
    return Schema(channels=skeleton.channels, skeleton=skeleton)


KINECT = schema_of("kinect-v1")


def acted(frames, count=1):
    return list(Simulation(count, 1, count, KINECT.skeleton, seed=0, frames=(frames, frames)))


def described(descriptor, clips, schema=KINECT):
    fitted = descriptor.fit(clips, schema)
    vectors = np.array([descriptor.transform(clip, schema, fitted).vectors for clip in clips])
    assert vectors.dtype == np.float32
    assert vectors.shape[1:] == descriptor.shape(schema)
    return vectors[:, 0].astype(np.float64)


@pytest.mark.parametrize(
    ("layout", "tables", "size"),
    [
        ("florence3d", [Sck(**PUBLISHED_SCK)], 26_565),
        ("kinect-v1", [Sck(**PUBLISHED_SCK | {"time_pivots": 7})], 40_480),
        ("florence3d", [Dck(prepare={"joints": [4, 5, 7, 8, 10, 13]})], 9_450),
        ("kinect-v1", [Dck()], 16_920),
        ("florence3d", [Sck(**PUBLISHED_SCK), Dck()], 43_485),
        ("msr-action3d", [Sck(**PUBLISHED_SCK | {"time_pivots": 7}), Dck()], 57_400),
    ],
)
def test_the_published_sizes(layout, tables, size):
    schema = schema_of(layout)
    clip = np.random.default_rng(0).normal(size=(5, len(schema.channels)))
    assert sum(described(table, [clip], schema).size for table in tables) == size


@pytest.mark.parametrize("layout", ["florence3d", FLAT, {"joints": 1}], ids=["3-D", "2-D", "lone"])
@pytest.mark.parametrize(
    "descriptor",
    [
        Sck(),
        Sck(**PUBLISHED_SCK, power=0.36),
        Sck(pace=0.5, swing=0.3, time_weight=0),
        Dck(),
        Dck(pace=0, swing=0, entry_power=0.5, samples=70, time_pivots=4),
        Tosst(components=3),
        Tosst(order=2, entry_power=0.6),
    ],
    ids=kind_of,
)
def test_kernels_agree_with_the_reference(descriptor, layout):
    schema, random = schema_of(layout), np.random.default_rng(0)
    size = len(schema.channels)
    posture = random.normal(size=size)
    clips = [posture + random.normal(size=(n, size)).cumsum(axis=0) / 20 for n in (3, 30, 300)]
    learned = [descriptor.fit(clips, schema)] if descriptor.learns(schema) else []
    reference = getattr(tensor_reference, descriptor.kind)
    theirs = np.array([reference(descriptor, clip, schema, *learned) for clip in clips])
    ours = described(descriptor, clips, schema)
    assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-6)
    assert (ours @ ours.T).min() < 0.999


@every_kind
def test_one_frame_still_and_empty_clips_give_unit_vectors(descriptor):
    clip = acted(9)[0]
    vectors = described(descriptor, [clip[:1], clip[:2], clip[[0] * 9], np.zeros_like(clip)])
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)


@every_kind
@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e4)])
def test_units_and_origin_do_not_matter(descriptor, scale, offset):
    clips = np.array(acted(20, 3), np.float64)
    plain, moved = described(descriptor, clips), described(descriptor, clips * scale + offset)
    assert_allclose(moved @ moved.T, plain @ plain.T, atol=1e-5)


@every_kind
def test_reversing_time_changes_more_than_halving_the_frame_rate(descriptor):
    clip = acted(121)[0]
    whole, halved, backwards = described(descriptor, [clip, clip[::2], clip[::-1]])
    assert np.linalg.norm(whole - halved) < np.linalg.norm(whole - backwards)


@every_kind
def test_memory_is_at_most_linear_in_frames(descriptor):
    def peak(frames):
        clips = acted(frames)
        tracemalloc.start()
        described(descriptor, clips)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    described(descriptor, acted(9))
    assert peak(5000) < min(5.5 * peak(1000), 30e6)


@for_skeletons
def test_rounding_in_a_still_clip_is_not_blown_up_into_movement(kind):
    still = acted(9)[0][[0] * 20].astype(np.float64)
    jitter = 1e-8 * np.random.default_rng(0).normal(size=still.shape)
    assert_allclose(*described(kind(), [still, still + jitter]), atol=1e-5)


@for_skeletons
def test_pace_discounts_a_pause(kind):
    def change(pace):
        return np.linalg.norm(np.subtract(*described(kind(pace=pace), [clip, paused])))

    clip = acted(60)[0]
    paused = np.concatenate([clip[[0] * 40], clip])
    assert change(0.95) < change(0) / 2


@for_skeletons
def test_swing_evens_out_the_size_of_a_movement(kind):
    clip = acted(30)[0].astype(np.float64)
    slight = (clip + 3 * clip.mean(axis=0)) / 4
    descriptor = kind(swing=0.4, pace=0, prepare={"size": "none"})
    assert_allclose(*described(descriptor, [clip, slight]), atol=1e-6)


@for_skeletons
def test_only_the_key_joints_count_unless_others_are_named(kind):
    clip = acted(20)[0]
    nodding = clip.copy()
    nodding[::2, LAYOUTS["kinect-v1"].index("head")] += 0.2
    keys = described(kind(prepare={"size": "none"}), [clip, nodding])
    named = described(kind(prepare={"size": "none", "joints": ["head", 7]}), [clip, nodding])
    assert_allclose(*keys)
    assert np.linalg.norm(named[0] - named[1]) > 0.05


@for_skeletons
def test_other_series_are_sent_to_tosst(kind):
    with pytest.raises(InputError, match="tosst"):
        kind().shape(Schema(channels=("a", "b", "c")))


@pytest.mark.parametrize("descriptor", [Sck(), Dck(), Tosst(components=60)], ids=kind_of)
def test_oversized_tensors_are_refused_before_any_work(descriptor):
    with pytest.raises(InputError, match=r"the limit is 2,000,000; lower `pivots`"):
        descriptor.shape(schema_of({"joints": 500}))
