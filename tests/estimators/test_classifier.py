import multiprocessing
import pickle

import numpy as np
import pandas as pd
import pytest
from series import walks
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import dasksice
from dasksice import InputError, SequenceClassifier
from jobs import IS_TEST, SEQUENCES, SICE, TABLE, Lab

TRAIN = [one for one, test in zip(SEQUENCES, IS_TEST, strict=True) if not test]
TEST = [one for one, test in zip(SEQUENCES, IS_TEST, strict=True) if test]
LABELS, SUBJECTS = TABLE["label"][~IS_TEST], TABLE["subject"][~IS_TEST]


def classifier(**settings):
    return SequenceClassifier(SICE, skeleton="kinect-v1", **settings)


@pytest.fixture(scope="module")
def fitted():
    return classifier().fit(TRAIN, LABELS, groups=SUBJECTS)


def test_the_estimator_and_the_cluster_job_are_the_same_model(fitted, tmp_path, client):
    lab = Lab(tmp_path)
    metrics = lab.run(client=client)
    np.testing.assert_allclose(
        fitted.weights_[0], metrics["training"]["descriptors"][0]["weights"], atol=1e-3
    )
    assert list(fitted.predict(TEST)) == list(lab.predictions["predicted"])
    np.testing.assert_allclose(
        SequenceClassifier.load(lab.out).decision_function(TEST), lab.scores, atol=1e-4
    )
    fitted.save(tmp_path / "saved")
    from_file = dasksice.predict(tmp_path / "saved", lab.store)["predicted"]
    assert list(from_file) == list(fitted.predict(lab.store)) == list(fitted.predict(SEQUENCES))


def test_a_client_gives_the_same_scores_and_survives_cloning(fitted, client):
    remote = clone(classifier(client=client)).fit(TRAIN, LABELS, groups=SUBJECTS)
    assert remote.client is client
    expected = fitted.decision_function(TEST)
    np.testing.assert_allclose(remote.decision_function(TEST), expected, atol=1e-4)
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(remote)).decision_function(TEST), expected, atol=1e-4
    )


def test_a_store_brings_its_own_labels_groups_and_layout(fitted, tmp_path):
    lab = Lab(tmp_path, TRAIN, TABLE[~IS_TEST])
    from_store = SequenceClassifier(SICE).fit(lab.store)
    np.testing.assert_allclose(
        from_store.decision_function(TEST), fitted.decision_function(TEST), atol=1e-4
    )


def test_it_starts_no_processes(monkeypatch):
    monkeypatch.setattr(multiprocessing.process.BaseProcess, "start", None)
    assert classifier().fit(TRAIN, LABELS).score(TRAIN, LABELS) > 0.9


def test_a_score_does_not_depend_on_the_other_sequences_given(fitted):
    together = fitted.decision_function(TEST)
    np.testing.assert_allclose(fitted.decision_function(TEST[::-1])[::-1], together, atol=1e-4)
    np.testing.assert_allclose(fitted.decision_function(TEST[3:4]), together[3:4], atol=1e-4)


def test_a_heavier_class_is_predicted_more_often():
    model = classifier(class_weight={"action2": 100}, C=0.01).fit(TRAIN, LABELS)
    assert np.mean(model.predict(TEST) == "action2") > 0.5


def test_probabilities_agree_with_predictions(fitted):
    chances = fitted.predict_proba(TEST)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert list(fitted.classes_[chances.argmax(axis=1)]) == list(fitted.predict(TEST))


@pytest.mark.parametrize(
    "names", [[False, True], np.array([-7, 3], np.int8), [1.0, 2.0], ["", "007"]]
)
def test_labels_keep_their_type(names):
    labels = np.asarray(names)[np.arange(16) % 4 // 2]
    model = classifier().fit(TRAIN[:16], labels)
    np.testing.assert_array_equal(model.predict(TRAIN[:16]), labels, strict=True)
    assert ((model.decision_function(TRAIN[:16]) > 0) == (labels == names[1])).all()


def test_it_works_in_pipelines_and_searches():
    halve = FunctionTransformer(lambda clips: [clip[::2] for clip in clips])
    grid = {"sequenceclassifier__C": np.array([1e-4, 100]), "sequenceclassifier__weights": ["emk"]}
    search = GridSearchCV(
        make_pipeline(halve, classifier()), grid, cv=GroupKFold(3), error_score="raise"
    )
    search.fit(TRAIN, LABELS, groups=SUBJECTS)
    assert search.best_params_["sequenceclassifier__C"] == search.best_estimator_[-1].C_
    scores = cross_val_score(classifier(), TRAIN, LABELS, cv=2, params={"groups": SUBJECTS})
    assert scores.mean() > 0.5


def test_channels_first_is_the_same_data_transposed():
    cube = np.array([clip[:16].reshape(16, -1)[:, :9] for clip in TRAIN])
    plain = SequenceClassifier("covariance").fit(cube, LABELS)
    turned = SequenceClassifier("covariance", channels_first=True).fit(cube.swapaxes(1, 2), LABELS)
    np.testing.assert_allclose(
        turned.decision_function(cube.swapaxes(1, 2)), plain.decision_function(cube), atol=1e-5
    )


def noise(*shapes):
    return [np.random.default_rng(seed).normal(size=shape) for seed, shape in enumerate(shapes)]


@pytest.mark.parametrize(
    ("shapes", "settings", "is_named"),
    [
        ([(4, 20), (4, 21)], {}, True),
        ([(20, 4), (21, 4)], {"channels_first": True}, True),
        ([(60, 20), (60, 20)], {"skeleton": "kinect-v1"}, True),
        ([(3, 20, 20), (3, 20, 24)], {"images": True}, True),
        ([(20, 4), (21, 5)], {}, False),
        ([(20, 4), (20, 5)], {"skeleton": "kinect-v1"}, False),
        ([(20, 5, 2), (20, 5, 3)], {}, False),
    ],
)
def test_training_arrays_that_look_transposed_are_told_of_channels_first(
    shapes, settings, is_named
):
    with pytest.raises(InputError) as refusal:
        SequenceClassifier(**settings).fit(noise(*shapes * 2), [0, 0, 1, 1])
    assert ("channels_first=True" in str(refusal.value)) == is_named


@pytest.mark.parametrize(("shape", "is_named"), [((4, 20), True), ((20, 5), False)])
def test_new_arrays_that_look_transposed_are_told_of_channels_first(shape, is_named):
    sequences = noise(*[(20, 4)] * 12)
    model = SequenceClassifier("covariance").fit(sequences, [0, 1] * 6)
    for apply in (model.predict, dasksice.CovarianceTransformer().fit(sequences).transform):
        with pytest.raises(InputError, match="does not fit the model") as refusal:
            apply(noise(shape))
        assert ("channels_first=True" in str(refusal.value)) == is_named


def test_input_in_another_unit_is_flagged_by_name(caplog):
    frames = [pd.DataFrame(clip[:, 7], columns=["ax", "ay", "az"]) + 5 for clip in SEQUENCES]
    model = SequenceClassifier("covariance").fit(frames[:48], TABLE["label"][:48])
    model.predict(frames[48:])
    assert not caplog.text
    model.predict([frame * [1, 57.3, 0.1] for frame in frames[48:]])
    assert caplog.text.strip().endswith("check their units: ay, az")


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda model: model.predict([np.ones((9, 15, 3))]), "does not fit the model"),
        (lambda model: model.predict([]), "no sequences"),
        (lambda model: clone(model).fit(TRAIN, LABELS[:5]), "5 labels for 48 sequences"),
        (lambda model: clone(model).fit(TRAIN, ["a"] * 48), "two classes"),
        (lambda model: classifier(weights="betta").fit(TRAIN, LABELS), "model.weights"),
    ],
)
def test_misuse_gets_a_clear_error(fitted, act, message):
    with pytest.raises(InputError, match=message):
        act(fitted)


def test_a_dataframes_time_and_label_are_not_channels(caplog):
    clips, labels = walks(12, 2), np.arange(12) % 2
    frames = [
        pd.DataFrame({"Time (s)": np.arange(40) + 100 * label, "T": x, "index": y, "label": label})
        for (x, y), label in zip(map(np.transpose, clips), labels, strict=True)
    ]
    model = SequenceClassifier("covariance").fit(frames, labels)
    assert "not taken for channels: Time (s), label" in caplog.text
    expected = SequenceClassifier("covariance").fit(clips, labels).decision_function(clips)
    np.testing.assert_allclose(model.decision_function(frames), expected, atol=1e-5)


@pytest.mark.parametrize(("patience", "cores"), [(0, 1), (0, 2), (0, 16), (np.inf, 2)])
def test_scores_are_the_same_to_the_bit_on_any_machine_load(fitted, monkeypatch, patience, cores):
    usual = fitted.decision_function(TEST)
    monkeypatch.setattr("dasksice.estimators.base._WORTH_A_THREAD", patience)
    monkeypatch.setattr("dasksice.pipeline.threads.machine_cores", lambda: cores)
    np.testing.assert_array_equal(fitted.decision_function(TEST), usual)
