from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import dasksice
from dasksice.pipeline.cohort import Cohort
from dasksice.pipeline.controls import shuffled_labels
from dasksice.pipeline.progress import Progress
from dasksice.store.sequences import SequenceStore
from jobs import Lab

PLAIN = [{"kind": "covariance", "levels": 2, "scale": "correlation"}]
PROTOCOLS = [
    {"test": {"site": ["b"]}},
    {"folds": 4},
    {"leave_out": "site"},
    {"repeats": 3},
    {"forward": "day", "steps": 2},
]


def scans(folder, label_effect=0.0, site_effect=0.0, site_predicts=False):
    """Two runs of 80 people, each easy to recognise, whose labels and sites may leave a mark."""
    random = np.random.default_rng(0)
    sites = np.arange(80) % 2
    labels = sites ^ (random.random(80) < (0.1 if site_predicts else 0.5))
    sequences = []
    for label, site in zip(labels, sites, strict=True):
        mixing = np.eye(6) + 0.2 * random.normal(size=(6, 6))
        mixing[0, 1] += label_effect * label
        mixing[2, 3] += site_effect * site
        sequences += list(random.normal(size=(2, 300, 6)) @ mixing)
    people = pd.DataFrame(
        {"subject": range(80), "label": labels, "site": np.array(["a", "b"])[sites]}
    )
    table = people.assign(day=people["subject"], age=random.normal(40, 9, 80))
    return Lab(folder, sequences, table.loc[table.index.repeat(2)], skeleton=None)


@pytest.mark.parametrize("split", PROTOCOLS, ids=str)
def test_labels_drawn_per_subject_score_at_chance(tmp_path, split):
    assert 0.3 < scans(tmp_path).run(split=split, descriptor=PLAIN)["accuracy"] < 0.65


def test_the_same_labels_are_learned_if_subjects_may_cross_the_split(tmp_path):
    metrics = scans(tmp_path).run("data.group=false", split={"folds": 4}, descriptor=PLAIN)
    assert metrics["accuracy"] > 0.7


def test_a_score_that_comes_from_the_site_is_exposed_and_can_be_removed(tmp_path):
    lab = scans(tmp_path, site_effect=3, site_predicts=True)
    settings = ("data.site=site", "data.confounds=age", "descriptor.kernel=linear")
    metrics = lab.run(*settings, split={"folds": 4}, descriptor=PLAIN)
    assert metrics["accuracy"] > 0.75
    assert metrics["confound_baseline"]["explains"]
    assert [site["rows"] for site in metrics["by_site"]] == [80, 80]
    removed = lab.run(
        *settings, "model.remove_confounds=true", split={"folds": 4}, descriptor=PLAIN
    )
    assert removed["accuracy"] < 0.65


def test_a_real_effect_survives_the_controls(tmp_path):
    lab = scans(tmp_path, label_effect=2, site_effect=3)
    settings = ("data.site=site", "model.remove_confounds=true", "evaluation.permutations=19")
    split = {"test": {"subject": list(range(40))}}
    metrics = lab.run(*settings, "model.width=5", split=split, descriptor=PLAIN)
    assert metrics["permutation"]["p_value"] == 1 / 20
    assert not metrics["confound_baseline"]["explains"]
    assert metrics["by_group"]["groups"] == 40
    assert metrics["by_group"]["accuracy"] > 0.9

    rows = dasksice.predict(lab.out, lab.store)
    np.testing.assert_allclose(
        rows.filter(like="score_")[:80], lab.predictions.filter(like="score_"), atol=1e-4
    )
    people = dasksice.predict(lab.out, lab.store, pool="subject")
    np.testing.assert_allclose(
        people["score_1"], rows["score_1"].to_numpy().reshape(-1, 2).mean(1), atol=1e-5
    )


def test_shuffled_labels_keep_subjects_whole_and_sites_as_they_were(tmp_path):
    store = SequenceStore.open(scans(tmp_path, site_predicts=True).store)
    cohort = Cohort.of(store, "label", None, Progress())
    study = SimpleNamespace(cohort=cohort, store=store, site="site")
    table = store.table.assign(shuffled=shuffled_labels(study, np.random.default_rng(0)))
    assert (table["shuffled"] != table["label"]).any()
    assert table.groupby("subject")["shuffled"].nunique().max() == 1
    by_site = table.groupby("site")[["label", "shuffled"]].sum()
    assert by_site["label"].tolist() == by_site["shuffled"].tolist()
