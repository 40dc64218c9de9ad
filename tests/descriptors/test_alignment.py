import numpy as np
from series import described, distances, sensors, walks

from dasksice.descriptors.alignment import Alignment

TIMES = np.linspace(0, 1, 60)[:, None]


def bumps(first, second):
    """A bump on each of two channels, at these times."""
    return np.exp(-np.square((TIMES - [first, second]) / 0.06))


def test_the_order_of_events_counts_and_their_timing_hardly_does():
    times = [(0.15, 0.4), (0.2, 0.8), (0.55, 0.85), (0.3, 0.6)]
    clips = [bumps(*pair) for pair in times] + [bumps(*pair[::-1]) for pair in times]
    apart = distances(described(Alignment(), clips, sensors(2)))
    assert apart[:4, :4].max() < 0.1 * apart[:4, 4:].min()


def test_places_reproduce_distances_that_are_euclidean():
    levels = np.random.default_rng(0).standard_normal((12, 1, 3))
    scores = (levels - levels.mean(axis=0)) / levels.std(axis=0)
    vectors = described(Alignment(references=6), levels.repeat(5, axis=1), sensors(3))
    np.testing.assert_allclose(distances(vectors), distances(scores) / 12, atol=1e-3)


def test_the_rows_order_and_the_channels_units_do_not_matter():
    clips, descriptor = walks(20, 3), Alignment(references=8)
    converted = [clip * [1e-9, -2, 1e9] + [0, 300, 0] for clip in clips[::-1]]
    expected = described(descriptor, clips, sensors(3))
    np.testing.assert_allclose(
        described(descriptor, converted, sensors(3))[::-1], expected, atol=1e-3
    )


def test_identical_still_clips_lie_at_the_origin():
    assert not described(Alignment(), [np.ones((1, 2))] * 3, sensors(2)).any()
