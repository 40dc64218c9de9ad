import json

import numpy as np
import pytest

import dasksice
from dasksice import InputError
from dasksice.pipeline import extract, sizing
from jobs import IS_TEST, SEQUENCES, SICE, TABLE, Lab, weights_of

RIDGES = {"kind": "covariance", "levels": 2, "kernel": "linear", "scale": "learned"}


@pytest.mark.parametrize("weighting", ["single", "beta", "m", "mkl", "emk"])
def test_every_weighting_learns_and_its_model_repeats_the_run(lab, weighting):
    metrics = lab.run(f"model.weights={weighting}")
    predictions = lab.predictions
    assert list(predictions["id"]) == list(TABLE["id"][IS_TEST])
    assert list(predictions)[:5] == ["id", "label", "predicted", "group", "fold"]
    assert metrics["accuracy"] == np.mean(predictions["label"] == predictions["predicted"]) > 0.55
    assert weights_of(metrics).sum() == pytest.approx(1)
    assert json.loads((lab.out / "metrics.json").read_text()) == metrics
    again = dasksice.predict(lab.out, lab.store)[IS_TEST]
    assert list(again["predicted"]) == list(predictions["predicted"])
    np.testing.assert_allclose(again.filter(like="score_"), lab.scores, atol=1e-4)


def test_a_job_with_no_split_trains_on_everything(lab):
    metrics = lab.run(split=None)
    assert metrics["accuracy"] is None
    assert metrics["training"]["rows"] == len(SEQUENCES)
    assert lab.predictions.empty


def test_results_do_not_depend_on_blocks_workers_or_the_order_of_rows(
    tmp_path, client, monkeypatch
):
    order = np.random.default_rng(0).permutation(len(SEQUENCES))
    plain = Lab(tmp_path / "a")
    other = Lab(tmp_path / "b", [SEQUENCES[n] for n in order], TABLE.iloc[order])
    expected = plain.run(descriptor=[SICE, RIDGES])
    monkeypatch.setattr(sizing, "BLOCK_POINTS", 44)
    monkeypatch.setattr(extract, "BLOCK_BYTES", 2**17)
    found = other.run(client=client, descriptor=[SICE, RIDGES])
    assert other.tally.tasks["kernel-tensor"] > 5 * plain.tally.tasks["kernel-tensor"]
    np.testing.assert_allclose(weights_of(found), weights_of(expected), atol=1e-3)
    np.testing.assert_allclose(other.scores, plain.scores, atol=2e-3)
    events = [event for _, event in client.get_events("dasksice-weights")]
    assert [event["bound"] for event in events][-1] == found["training"]["bounds"][-1]


def test_changing_the_test_rows_changes_nothing_that_was_learned(tmp_path):
    altered = [50 * one[::2] if test else one for one, test in zip(SEQUENCES, IS_TEST, strict=True)]
    relabelled = TABLE.assign(label=TABLE["label"].mask(IS_TEST, "action1"))
    labs = Lab(tmp_path / "a"), Lab(tmp_path / "b", altered, relabelled)
    first, second = (lab.run("model.mirror=true", descriptor=[SICE, RIDGES]) for lab in labs)
    assert first["accuracy"] != second["accuracy"]
    assert len({(lab.out / "model/zarr.json").read_text() for lab in labs}) == 1


def test_a_rerun_computes_only_what_has_changed(lab):
    lab.run()
    lab.run()
    assert lab.tally.tasks == {}
    lab.run("model.width=3")
    assert not {"extract-sice", "kernel-tensor"} & set(lab.tally.tasks)
    lab.run("descriptor.levels=3")
    assert {"extract-sice", "kernel-tensor"} <= set(lab.tally.tasks)


def test_appended_rows_are_the_only_ones_extracted(lab, extractions):
    lab.run()
    extractions.clear()
    extra = TABLE[:3].assign(id=list("abc"))
    dasksice.write_store(lab.store, [one[1:] for one in SEQUENCES[:3]], extra, append=True)
    lab.run()
    assert len(extractions) == 3


def test_folds_share_their_solves_and_match_runs_of_their_own(lab, extractions):
    lab.run(split={"leave_out": True})
    assert len(extractions) == len(SEQUENCES)
    assert lab.tally.tasks["kernel-tensor"] == 1
    shared = lab.predictions.query("group == 3").filter(like="score_")
    lab.run(split={"test": {"subject": [3]}})
    np.testing.assert_allclose(lab.scores, shared, atol=2e-3)


def test_a_class_seen_only_in_testing_counts_as_wrong(tmp_path):
    lab = Lab(tmp_path, table=TABLE.assign(label=TABLE["label"].mask(TABLE["subject"] == 2, "new")))
    metrics = lab.run()
    assert "new" not in set(lab.predictions["predicted"])
    assert metrics["accuracy"] <= 2 / 3
    assert any("never trained on" in warning for warning in metrics["warnings"])


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    names = dict(zip(sorted(set(TABLE["label"])), ["=1+1", "-1", "@x", "a,\rb"], strict=True))
    lab = Lab(tmp_path, table=TABLE.assign(label=TABLE["label"].map(names)))
    lab.run()
    assert set(lab.predictions["label"]) == {"'=1+1", "-1", "'@x", "a,\rb"}


def test_files_that_are_not_ours_are_never_overwritten(lab):
    lab.out.mkdir()
    (lab.out / "report.html").write_text("mine")
    with pytest.raises(InputError, match="not from dasksice"):
        lab.run()
    assert (lab.out / "report.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.wieghts=m", "did you mean 'weights'"),
        ("descriptor.level=3", "did you mean 'levels'"),
        ("descriptor.kind=scie", "did you mean 'sice'"),
        ("split.test.subject=[2, 99]", "unknown value 99"),
        ("model.level=1", 'goes with weights = "single"'),
        ("model.C=-1", "model.C.0: Input should be greater than 0"),
        ("model.remove_confounds=true", "needs data.site"),
        ("data.site=subjects", "did you mean 'subject'"),
        ("model.size=1kB", "one landmark a class"),
    ],
)
def test_a_bad_job_gets_one_clear_error(lab, override, message):
    with pytest.raises(InputError, match=message):
        lab.run(override)
