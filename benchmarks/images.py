"""Accuracy on Brodatz and Flowers-17: each job file, with other descriptors put in its place.

Usage: images.py brodatz|flowers17 [ROW...].
"""

import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from harness import data_folder, print_table

import dasksice
from dasksice.descriptors import DESCRIPTORS
from dasksice.store.models import load_model

Table = dict[str, Any]
HEADER = ["Descriptor", "Length", "Cross-validation", "Test"]


def job_file(name: str) -> Table:
    return tomllib.loads((Path(__file__).parents[1] / "jobs" / f"{name}.toml").read_text())


def measure(job: Table, descriptors: list[Table], folder: str) -> tuple[str, str, str]:
    """The signature's length, and the accuracies within the training rows and on the test rows."""
    settings = {"descriptor": descriptors, "cache": {"path": f"{folder}/cache"}}
    with tempfile.TemporaryDirectory(dir=folder) as out:
        metrics = dasksice.run(job | settings, out)
        schema = load_model(f"{out}/model").schema
    used = [one["settings"] for one in metrics["training"]["descriptors"]]
    shapes = [DESCRIPTORS[one["kind"]].parse(one).shape(schema) for one in used]
    length = sum(levels * length for levels, length in shapes)
    validation = metrics["training"]["validation_accuracy"]
    return f"{length:,}", f"{100 * validation:.1f}", f"{100 * metrics['accuracy']:.1f}"


def brodatz() -> dict[str, list[Table]]:
    return {
        "region-covariance": [{"kind": "region-covariance"}],
        "sice": [{"kind": "sice", "penalties": [0.1, 0.01]}],
        "tosst": job_file("brodatz")["descriptor"],
        "tensor-sparse-coding": job_file("brodatz-sparse")["descriptor"],
        "default recipe": [],
    }


def flowers17() -> dict[str, list[Table]]:
    (second,) = job_file("flowers17")["descriptor"]
    first = second | {"order": 1, "residual": 0, "penalty": 0.25, "iterations": 3}
    half = second | {"atoms": 128}
    return {
        "first order, same codes": [second | {"order": 1}],
        "first order, 1,024 atoms": [first | {"atoms": 1024}],
        "first order, 4,096 atoms": [first | {"atoms": 4096}],
        "second order, early fusion": [second],
        "second order, late fusion": [
            half | {"local": {"features": [feature]}} for feature in ("sift", "colour")
        ],
        "second order, bi-modal fusion": [half | {"fusion": "bi-modal"}],
        "third order": [second | {"order": 3, "atoms": 64, "residual": 0, "penalty": 0.1}],
        "fisher-vector": [{"kind": "fisher-vector"}],
        "vlat": [{"kind": "vlat"}],
        "default recipe": [],
    }


if __name__ == "__main__":
    name, *wanted = sys.argv[1:]
    job, rows = job_file(name), {"brodatz": brodatz, "flowers17": flowers17}[name]()
    job["data"]["source"] = str(data_folder() / name)
    with tempfile.TemporaryDirectory() as folder:
        print_table(HEADER, ((row, *measure(job, rows[row], folder)) for row in wanted or rows))
