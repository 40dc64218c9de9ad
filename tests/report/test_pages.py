import csv
from html.parser import HTMLParser

import numpy as np
import pytest
from toy_jobs import SICE, linked_series, toy_job

import dasksice
from dasksice.features.simulation import simulate

AWKWARD = ["<script>alert(1)</script>", "=1+1", '"><img src=x>']
DENSE = {"kind": "covariance", "features": ["values"], "ridges": [0.1]}


class Page(HTMLParser):
    """Its tags, all its text, and under `parts` the text from each id to the next."""

    def __init__(self, folder):
        super().__init__()
        self.tags, self.parts, self._part = [], {"": ""}, ""
        self.feed((folder / "report.html").read_text(encoding="utf-8"))
        self.parts = {name: " ".join(text.split()) for name, text in self.parts.items()}
        self.text = " ".join(self.parts.values())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if (name := dict(attributes).get("id", "body")) != "body":
            self._part, self.parts[name] = name, ""

    def handle_data(self, data):
        self.parts[self._part] += f" {data}"

    def edges(self):
        return [tag for tag in self.tags if tag[1].get("class") in ("with", "against")]

    def is_inert(self):
        links = [
            value
            for _, found in self.tags
            for key, value in found.items()
            if key in ("src", "href")
        ]
        outside = [link for link in links if not link.startswith(("data:image/png;", "#"))]
        return not outside and not {"script", "link"} & {tag for tag, _ in self.tags}


def report(folder, *arguments, **tables):
    metrics = dasksice.run(toy_job(folder, *arguments, **tables), folder / "run")
    page = Page(folder / "run")
    assert not {"nan", "nan%", "None", "inf"} & set(page.text.split())
    assert page.is_inert()
    return page, metrics


def test_a_run_shows_its_scores_weights_and_connections(tmp_path):
    page, metrics = report(tmp_path, *linked_series(["a", "b"]), model={"weights": "m"})
    low, high = metrics["intervals"]["accuracy"]
    assert f"Accuracy {metrics['accuracy']:.1%} {low:.1%} to {high:.1%}" in page.parts["scores"]
    weight = metrics["training"]["descriptors"][0]["weights"][1]
    assert f"penalty 0.2 {weight:.1%} {metrics['diagnostics'][0]['density'][1]:.1%}" in page.text
    assert "over 12 training rows" in page.parts["classes"]
    channels = dasksice.store.models.load_model(tmp_path / "run").schema.channels
    best = page.parts["separation"].partition("Lowest in")[2].split()
    assert {(best[0], best[1], best[3]), (best[7], best[8], best[10])} == {
        (channels[0], channels[1], "a"),
        (channels[0], channels[2], "b"),
    }
    assert "extract" in page.parts["time"]
    assert not page.edges()
    assert not {"timeline", "sites", "folds", "confounds"} & page.parts.keys()


def test_labels_stay_text_in_the_page_and_in_a_spreadsheet(tmp_path):
    page, _ = report(tmp_path, *linked_series(AWKWARD))
    assert all(label in page.parts["confusion"] for label in AWKWARD)
    assert all(label in page.parts["classes"] for label in AWKWARD)
    with (tmp_path / "run/predictions.csv").open(newline="") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith("=")]


@pytest.mark.parametrize("explained", [False, True])
def test_a_study_of_sites_shows_its_controls(tmp_path, explained):
    sequences, table = linked_series(["a", "b"], rows=24)
    table["subject"] = np.arange(48) // 2
    table["site"] = table["label"] if explained else np.tile(["x", "x", "y", "y"], 12)
    settings = {"data": {"site": "site"}, "split": {"folds": 3}, "evaluation": {"permutations": 2}}
    page, metrics = report(tmp_path, sequences, table, descriptor=[DENSE], **settings)
    assert f"Confounds alone {metrics['confound_baseline']['accuracy']:.1%}" in page.parts["scores"]
    assert ("confounds explain the score" in page.parts["confounds"]) == explained
    assert "for each subject" in page.parts["pooled"]
    assert "fold 3 32 16" in page.parts["folds"]
    assert f"{metrics['by_site'][0]['site']} 24" in page.parts["sites"]
    assert f"p = {metrics['permutation']['p_value']:.2g}" in page.parts["permutation"]
    assert "classes" not in page.parts


def test_with_no_split_nothing_is_scored(tmp_path):
    page, _ = report(tmp_path, *linked_series(["a", "b"]), split=None)
    assert "no [split]" in page.parts["scores"]
    assert "confusion" not in page.parts
    assert "over 24 training rows" in page.parts["classes"]


def test_a_sample_and_a_fixed_size_are_said_in_words(tmp_path):
    model = {"learner": "fixed-size", "sample": 8}
    page, _ = report(tmp_path, *linked_series(["a", "b"]), descriptor=[DENSE], model=model)
    assert "learned on a sample of 8" in page.parts["model"]
    assert "has a fixed size" in page.parts["model"]


def test_the_default_recipe_names_its_rivals(tmp_path):
    clips = simulate(classes=2, subjects=4, sequences=16, frames=(10, 12))
    page, metrics = report(tmp_path, clips, clips.table, clips.skeleton, descriptor=None)
    for name, accuracy in metrics["training"]["recipe_accuracies"].items():
        assert f"{name} {accuracy:.1%}" in page.parts["model"]
    assert page.text.count("of the weight") == len(metrics["training"]["descriptors"]) > 1
    assert page.edges()


@pytest.mark.parametrize(
    ("layout", "prepare", "drawn"),
    [
        (None, {}, True),
        ("kinect-v1", {"bones": True, "joints": "upper"}, True),
        ("kinect-v1", {"distances": True, "joints": "key"}, False),
    ],
)
def test_edges_are_drawn_wherever_features_belong_to_joints(tmp_path, layout, prepare, drawn):
    clips = simulate(classes=2, subjects=4, sequences=16, frames=(10, 12))
    joints = [clip.reshape(len(clip), 20, 3) for clip in clips]
    descriptor = {"kind": "sice", "levels": 1, "features": ["differences"], "prepare": prepare}
    page, _ = report(tmp_path, joints, clips.table, layout, descriptor=[descriptor])
    assert bool(page.edges()) == drawn


def test_hundreds_of_channels_make_a_small_page(tmp_path):
    series = linked_series(["a", "b"], rows=4, channels=400)
    page, _ = report(tmp_path, *series, descriptor=[SICE | {"penalties": [0.4]}])
    assert "Lowest in" in page.parts["separation"]
    assert (tmp_path / "run/report.html").stat().st_size < 200_000


def test_windows_get_a_timeline(tmp_path):
    data = {"windows": {"length": 40}}
    page, _ = report(tmp_path, *linked_series(["a", "b"], rows=4), descriptor=[DENSE], data=data)
    assert "of 4 recordings" in page.parts["timeline"]
    assert page.parts["timeline"].count("0 to 80") == 4


def test_images_have_a_page(tmp_path):
    image = pytest.importorskip("PIL.Image")
    random = np.random.default_rng(0)
    for number in range(16):
        (folder := tmp_path / "images" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        pixels = random.integers(0, 256 >> 3 * (number % 2), (24, 24), np.uint8)
        image.fromarray(pixels).save(folder / f"{number}.png")
    job = {
        "data": {"source": str(tmp_path / "images"), "format": "images", "folders": "label"},
        "split": {"folds": 2},
        "descriptor": [{"kind": "sice", "levels": 2}],
        "cache": {"path": str(tmp_path / "cache")},
    }
    dasksice.run(job, tmp_path / "run")
    page = Page(tmp_path / "run")
    assert "16 images · 2 classes" in page.text
    assert "Lowest in" in page.parts["separation"]


def test_a_sweep_compares_points_ranks_methods_and_lists_failures(tmp_path):
    methods = {
        AWKWARD[0]: {"descriptor": [DENSE]},
        "sparse": {},
        "broken": {"descriptor.kind": "<b>"},
    }
    sweep = {"split.classes": [["a", "b"], ["a", "c"]], "method": methods}
    job = toy_job(tmp_path, *linked_series(["a", "b", "c"]), sweep=sweep)
    summary = dasksice.sweep(job, tmp_path / "sweep")
    page = Page(tmp_path / "sweep")
    assert page.is_inert()
    assert "6 points · 2 data sets · 2 failed" in page.text
    for entry in summary["ranking"]:
        assert f"{entry['method']} 2 {entry['mean_rank']:.2f}" in page.parts["ranks"]
    for data_set in summary["data_sets"]:
        headline = data_set["headline"]["accuracy"]
        assert f"{data_set['name']}: chosen on training rows Accuracy {headline:.1%}" in page.text
    assert page.parts["failed"].count("unknown descriptor kind '<b>'") == 2
    assert "warnings" not in page.parts
