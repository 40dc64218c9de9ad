from math import prod

import numpy as np
import pytest
from series import actions, body, described, sensors, walks

from dasksice import SequenceClassifier
from dasksice.descriptors.recipes import choose_recipe, default_recipes
from dasksice.features.body import mirror
from dasksice.features.simulation import simulate
from dasksice.features.skeletons import LAYOUTS
from dasksice.pipeline.training import trainer

OWN_LAYOUTS = [
    {"joints": 1},
    {"joints": 133},
    {"joints": 5, "dimensions": 2, "bones": [[0, 1], [1, 2]]},
    {"joints": 2, "bones": [[0, 1]], "pose": [[0, 1, 0], [0, 0, 0]]},
]
BODIES = [body(layout) for layout in [*LAYOUTS, "kinect-v2-pair", *OWN_LAYOUTS]]
SENSORS = [sensors(channels) for channels in (1, 33, 64, 65, 100, 200, 400)]


def numbers_a_row(recipe, schema):
    return sum(prod(descriptor.shape(schema)) for descriptor in recipe.descriptors)


@pytest.mark.parametrize("schema", BODIES + SENSORS)
def test_every_candidate_applies_and_keeps_to_the_budget(schema):
    clips = walks(2, len(schema.channels), frames=12)
    for recipe in default_recipes(schema, 100):
        assert numbers_a_row(recipe, schema) <= 100_000
        for descriptor in recipe.descriptors:
            assert np.isfinite(described(descriptor, clips, schema)).all()


@pytest.mark.parametrize("schema", BODIES)
def test_many_skeletons_get_short_recipes(schema):
    assert all(numbers_a_row(one, schema) <= 45_000 for one in default_recipes(schema, 100_000))


@pytest.mark.parametrize(
    ("schema", "accuracies", "chosen"),
    [
        (body(), [0.9, 0.92, 0.9], 0),
        (body(), [0.9, 0.95, 0.95], 1),
        (body(), [0.5, 0.5, 1], 2),
        (sensors(3), [0.9, 0.91], 1),
        (sensors(3), [0.9, 0.9], 0),
    ],
)
def test_a_fallback_must_win_clearly(schema, accuracies, chosen):
    assert choose_recipe(default_recipes(schema, 100), accuracies, 100) == chosen


def scores(sequences, labels, skeleton=None, order=slice(None)):
    """Of the odd rows, after training on the even ones in the given order."""
    columns = sequences, labels, np.arange(len(labels)) // 6 % 3
    model = SequenceClassifier(skeleton=skeleton).fit(*(each[::2][order] for each in columns))
    return model.decision_function(sequences[1::2])


def test_a_skeletons_units_and_place_and_the_rows_order_do_not_matter():
    simulation = simulate(3, 4, 36)
    clips, labels = list(simulation), simulation.table["label"]
    places = np.random.default_rng(0).uniform(-5, 5, (len(clips), 3))
    moved = [1000 * (clip + place) for clip, place in zip(clips, places, strict=True)]
    found = scores(moved, labels, "kinect-v1", order=slice(None, None, -1))
    np.testing.assert_allclose(found, scores(clips, labels, "kinect-v1"), atol=0.02)


def test_nor_do_units_redraw_the_folds_and_samples_of_ungrouped_rows():
    clips, labels = list(walks(300, 2, seed=0)), np.arange(300) % 3
    first, second = (
        SequenceClassifier("covariance").fit([clip * unit for clip in clips], labels).training_
        for unit in (1, [57.3, 1e-3])
    )
    assert first["validation_accuracy"] == second["validation_accuracy"]
    np.testing.assert_allclose(first["bounds"][0], second["bounds"][0], rtol=1e-4)


def test_each_sensors_unit_does_not_matter():
    clips = [clip for seed in range(3) for clip in walks(14, 3, seed=seed)]
    labels = np.arange(42) // 14
    converted = [clip * [1e-6, 57.3, 1] + [0, 0, 273] for clip in clips]
    np.testing.assert_allclose(scores(converted, labels), scores(clips, labels), atol=0.02)


@pytest.mark.parametrize("channels", [3, 120])
def test_sensor_classes_that_differ_only_in_intensity_are_told_apart(channels):
    labels = np.arange(40) // 20
    clips = np.random.default_rng(0).standard_normal((40, 100, channels))
    clips *= 1 + labels[:, None, None] / 2
    assert ((scores(list(clips), labels) > 0) == labels[1::2]).all()


def test_slight_and_sweeping_performances_of_one_action_are_told_apart():
    labels = np.arange(40) // 20
    clips = [
        clip[0] + (clip - clip[0]) * (1 if label else 0.4)
        for clip, label in zip(simulate(1, 5, 40), labels, strict=True)
    ]
    assert np.mean((scores(clips, labels, "kinect-v1") > 0) == labels[1::2]) >= 0.95


@pytest.mark.parametrize("compared_on", [1000, 24])
def test_classes_that_are_mirror_images_are_told_apart(monkeypatch, compared_on):
    monkeypatch.setattr(trainer, "CHOICE_ROWS", compared_on)
    clips = actions(64)[::4]
    both_sides = clips + [mirror(clip, LAYOUTS["kinect-v1"]) for clip in clips]
    sides, groups = np.arange(32) // 16, np.arange(32) % 4
    training = SequenceClassifier(skeleton="kinect-v1").fit(both_sides, sides, groups).training_
    assert training["recipe"] == "body, facing the camera"
    assert training["validation_accuracy"] > 0.9
    assert training["tuned_on"] == 32


def test_the_left_handed_are_recognised_from_the_right_handed():
    simulation = simulate(3, 4, 36)
    clips, labels = list(simulation), np.array(simulation.table["label"])
    model = SequenceClassifier(skeleton="kinect-v1").fit(clips[:30], labels[:30])
    mirrored = [mirror(clip, LAYOUTS["kinect-v1"]) for clip in clips[30:]]
    assert list(model.predict(mirrored)) == list(labels[30:])


def test_a_job_that_settles_mirroring_keeps_the_sides_apart():
    names = [recipe.name for recipe in default_recipes(body(), 100, either_side=False)]
    assert names == ["body, facing the camera", "body"]


@pytest.mark.parametrize("noise", [0, 1e-4])
def test_rows_that_hardly_differ_still_train(noise):
    random, (clip,), labels = np.random.default_rng(0), actions(1), np.arange(12) % 2
    shifts = noise * (10 * random.normal(size=(2, *clip.shape))[labels])
    clips = clip + shifts + noise * random.normal(size=shifts.shape)
    model = SequenceClassifier(skeleton="kinect-v1").fit(clips, labels)
    assert np.abs(model.decision_function(clips)).max() < 2
    assert model.score(clips, labels) == (1 if noise else 0.5)
