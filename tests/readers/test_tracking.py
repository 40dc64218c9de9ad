import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sample_files import person

from dasksice.errors import InputError
from dasksice.features.skeletons import LAYOUTS
from dasksice.readers.limits import MAX_BODIES
from dasksice.readers.tracking import Sightings, main_bodies

FRAMES = 40
ACTOR = person("coco", FRAMES, swing=0.5)
PARTNER = person("coco", FRAMES, at=3, swing=0.2)


def seen(body, identity=None, frames=range(FRAMES)):
    return [(frame, identity, body[frame]) for frame in frames]


def follow(rows, people=2):
    frames, ids, points = zip(*rows, strict=True)
    sightings = Sightings(np.array(frames), ids, np.array(points))
    points, _, counts = main_bodies("clip", sightings, FRAMES, LAYOUTS["coco"], people)
    return *np.split(points, people, axis=1), counts["extra bodies dropped"]


@given(st.randoms(use_true_random=True), st.sampled_from([(None, None), (0, 0), (5, 2), ("b", 1)]))
def test_people_who_pass_each_other_stay_apart_in_any_listed_order(random, ids):
    walk = np.linspace([0, 0], [2, 0], FRAMES)[:, None]
    one, other = ACTOR + walk, PARTNER - walk / 2 + [0, 0.2]
    rows = seen(one, ids[0]) + seen(other, ids[1])
    random.shuffle(rows)
    first, second, dropped = follow(rows)
    assert_array_equal([first, second], [one, other])
    assert dropped == 0


def test_ids_outrank_nearness():
    one, other = ACTOR.copy(), PARTNER.copy()
    one[20:, :, 0] += 1
    other[20:, :, 0] -= 1
    assert_array_equal(follow(seen(one, 1) + seen(other, 2))[:2], [one, other])


def test_a_person_who_returns_under_a_new_id_is_the_same_person():
    rows = seen(ACTOR, 1, range(15)) + seen(ACTOR, 3, range(20, FRAMES)) + seen(PARTNER, 2)
    first, second, _ = follow(rows)
    expected = ACTOR.copy()
    expected[15:20] = np.nan
    assert_array_equal([first, second], [expected, PARTNER])


@pytest.mark.parametrize("ids", [(1, 2), (None, None)])
@pytest.mark.parametrize(
    ("ghost", "frames"),
    [
        (person("coco", FRAMES, at=4, swing=30), range(10, 15)),
        (person("coco", FRAMES, at=4, size=0.2), range(FRAMES)),
        (person("coco", FRAMES, at=2.02, swing=0.4), range(FRAMES)),
        (np.roll(ACTOR, -1, axis=0) + 0.001, [10]),
    ],
    ids=["brief", "far away", "double", "momentary double"],
)
def test_ghosts_are_dropped_and_counted(ghost, frames, ids):
    first, second, dropped = follow(seen(ghost, ids[1], frames) + seen(ACTOR, ids[0]))
    assert_array_equal(first, ACTOR)
    assert np.isnan(second).all()
    assert dropped == len(frames)


def test_the_main_person_is_not_a_passer_by_or_a_jittering_chair():
    passer_by = person("coco", FRAMES, swing=0) + np.linspace([-5, 3], [5, 3], FRAMES)[:, None]
    chair = PARTNER[0] + np.random.default_rng(0).normal(0, 0.06, ACTOR.shape)
    first, dropped = follow(seen(passer_by, 1) + seen(chair, 2) + seen(ACTOR, 3), people=1)
    assert_array_equal(first, ACTOR)
    assert dropped == 2 * FRAMES


def test_a_crowd_past_the_limit_is_refused():
    with pytest.raises(InputError, match="501 bodies is past the limit"):
        follow([(0, None, ACTOR[0])] * (MAX_BODIES + 1))
