import numpy as np
import pytest

import dasksice
from dasksice import InputError
from dasksice.learning.duels import Duels
from dasksice.pipeline import sizing
from dasksice.pipeline.cluster import Capacity
from dasksice.pipeline.sizing import Shape, Sizing
from dasksice.settings.model import ModelSettings
from dasksice.store.inspection import describe
from jobs import IS_TEST, SICE, weights_of

FUSED = [SICE, {"kind": "covariance", "levels": 2, "prepare": {"joints": "key"}}]


@pytest.mark.parametrize("points", [60, 2560])
@pytest.mark.parametrize("learner", ["distributed", "sampled"])
def test_learners_on_workers_agree_with_the_one_in_memory(
    lab, client, monkeypatch, learner, points
):
    """Small blocks split each class; with large ones a band holds them all."""
    settings = ("model.C=100", "model.mirror=true", "model.class_weight=balanced")
    expected, scores = lab.run(*settings, descriptor=FUSED), lab.scores
    monkeypatch.setattr(sizing, "BLOCK_POINTS", points if learner == "sampled" else 6 * points)
    found = lab.run(*settings, f"model.learner={learner}", client=client, descriptor=FUSED)
    assert found["training"]["learner"] == learner
    np.testing.assert_allclose(weights_of(found), weights_of(expected), atol=1e-3)
    np.testing.assert_allclose(lab.scores, scores, atol=2e-3)


@pytest.mark.parametrize("settings", [("model.whiten=true",), ("model.learner=sampled",), ()])
def test_prototypes_score_as_the_support_vectors_do(lab, monkeypatch, settings):
    linear = [one | {"kernel": "linear"} for one in FUSED]
    lab.run(*settings, "model.C=1", descriptor=linear)
    condensed, size = lab.scores, describe(lab.out / "model")["bytes"]
    monkeypatch.setattr(sizing, "MOST_LANDMARKS", 0)
    lab.run(*settings, "model.C=1", f"cache.path={lab.folder / 'other'}", descriptor=linear)
    np.testing.assert_allclose(condensed, lab.scores, atol=1e-4)
    assert size < describe(lab.out / "model")["bytes"] / 2


def test_a_whitened_model_scores_as_its_fold_did(lab):
    """A sweep takes its scores from the distances, and a run from the saved model."""
    accuracy = lab.run("model.whiten=true", "model.mirror=true")["accuracy"]
    assert describe(lab.out / "model")["training"]["whiten"]
    grid = {"model.whiten": [True], "model.mirror": [True]}
    (swept,) = dasksice.sweep(lab.job(sweep=grid), lab.folder / "sweep")["data_sets"]
    assert swept["headline"]["accuracy"] == accuracy
    again = dasksice.predict(lab.out, lab.store)[IS_TEST].filter(like="score_")
    np.testing.assert_allclose(again, lab.scores, atol=1e-4)


def test_a_sample_tunes_and_every_row_trains(lab):
    training = lab.run("model.learner=sampled", "model.sample=24")["training"]
    assert (training["tuned_on"], training["rows"]) == (24, 48)
    assert training["support"] > 24


def test_a_fixed_size_model_keeps_to_its_budget(lab, client):
    exact = lab.run("model.weights=emk")
    budget = describe(lab.out / "model")["bytes"] // 2
    fixed = lab.run("model.weights=emk", f"model.size={budget}", client=client)
    assert 0.5 * budget < describe(lab.out / "model")["bytes"] <= budget
    assert fixed["training"]["learner"] == "fixed-size"
    assert fixed["accuracy"] > exact["accuracy"] - 0.1
    again = dasksice.predict(lab.out, lab.store)[IS_TEST]
    assert list(again["predicted"]) == list(lab.predictions["predicted"])


def test_an_interrupted_optimiser_resumes_where_it_stopped(lab, monkeypatch):
    calls, bound = [], Duels.bound

    def counted(*given):
        calls.append(1)
        if len(calls) == stop:
            raise KeyboardInterrupt
        return bound(*given)

    monkeypatch.setattr(Duels, "bound", counted)
    stop = None
    undisturbed = lab.run(f"cache.path={lab.folder / 'other'}")
    needed, stop = len(calls), len(calls) + 3
    with pytest.raises(KeyboardInterrupt):
        lab.run()
    np.testing.assert_allclose(weights_of(lab.run()), weights_of(undisturbed), atol=1e-6)
    assert len(calls) == 2 * needed + 1


def learner_for(class_sizes, driver=4e9, task=4e9, threads=2, whiten=False, **settings):
    capacity = Capacity(threads, threads, int(task), int(driver))
    shapes = [Shape(10, 2850)]
    return Sizing(
        shapes, np.array(class_sizes), ModelSettings(**settings), capacity, whiten
    ).learner()


def test_the_learner_follows_from_memory():
    assert learner_for([250] * 12) == "memory"
    assert learner_for([700] * 12, threads=20) == "distributed"
    assert learner_for([667] * 60) == "sampled"
    assert learner_for([667] * 60, whiten=True) == "fixed-size"
    assert learner_for([3500] * 2, driver=64e9) == "fixed-size"
    assert learner_for([7000, 100], driver=64e9) == "memory"
    assert learner_for([250_000] * 2) == "fixed-size"


def test_prototypes_are_made_only_where_they_are_fewer_and_fit():
    sizing = Sizing([Shape(1, 9)], np.full(80, 900), ModelSettings(), Capacity(2, 2, 10**9, 10**9))
    assert [sizing.prefers_prototypes(n) for n in (3000, 5000, 50_000)] == [False, True, False]


def test_what_cannot_fit_is_refused_with_the_setting_to_change():
    with pytest.raises(InputError, match=r"the driver needs .* raise cluster\.driver_memory"):
        learner_for([667] * 60, learner="memory")
    with pytest.raises(InputError, match=r"one sequence needs .* raise cluster\.memory"):
        learner_for([10, 10], task=3e8)


@pytest.mark.parametrize("overrides", [(), ("model.learner=sampled",), ("model.mirror=true",)])
def test_the_plan_is_near_the_disk_that_is_used(lab, overrides):
    planned = dasksice.plan(lab.job(*overrides))
    assert not (lab.folder / "cache/extract").exists()
    lab.run(*overrides)
    files = [*(lab.folder / "cache").rglob("c.*"), *(lab.out / "model").rglob("c.*")]
    assert 1 / 1.5 < planned["disk_bytes"] / sum(file.stat().st_size for file in files) < 1.5
