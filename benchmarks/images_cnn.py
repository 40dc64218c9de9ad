"""Flowers-17 on ResNet-18's feature maps: higher-order pooling beside average pooling.

Needs PyTorch and timm, which the project does not depend on, and downloads the network's weights.
"""

import tempfile
from collections.abc import Iterator

import numpy as np
import timm
import torch
from harness import data_folder, print_table
from images import HEADER, measure
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

import dasksice
from dasksice.readers.images import ImageReader

STAGES = (3, 4)


def averaged(maps: list[np.ndarray], labels: np.ndarray, test: np.ndarray) -> tuple[str, ...]:
    """The usual baseline, by scikit-learn alone."""
    means = normalize([one.mean(axis=(0, 1)) for one in maps])
    search = GridSearchCV(SVC(), {"kernel": ["linear", "rbf"], "C": [1, 10, 100, 1000]})
    search.fit(means[~test], labels[~test])
    scores = search.best_score_, search.score(means[test], labels[test])
    return str(means.shape[1]), *(f"{100 * score:.1f}" for score in scores)


def rows(folder: str) -> Iterator[tuple[str, ...]]:
    network = timm.create_model(
        "resnet18.a1_in1k", pretrained=True, features_only=True, out_indices=STAGES
    ).eval()
    mean, deviation = (torch.tensor(network.pretrained_cfg[key]) for key in ("mean", "std"))
    paths = sorted((data_folder() / "flowers17").glob("*/*.jpg"))
    labels = np.array([path.parent.name for path in paths])
    test = np.array([int(path.stem[-1]) % 2 == 0 for path in paths])
    outputs = []
    with torch.inference_mode():
        for path in paths:
            (record,) = ImageReader(colour="rgb").read(path)
            pixels = (torch.tensor(record.values) / 255 - mean) / deviation
            stages = network(pixels.permute(2, 0, 1)[None])
            outputs.append([stage[0].permute(1, 2, 0).numpy() for stage in stages])
    for number, stage in enumerate(STAGES):
        maps, store = [output[number] for output in outputs], f"{folder}/stage{stage}.zarr"
        dasksice.write_store(store, maps, {"label": labels, "test": test * 1}, kind="image")
        job = {"data": {"store": store}, "split": {"test": {"test": [1]}}}
        yield f"stage {stage}, average pooling", *averaged(maps, labels, test)
        for order, components in ((2, 128), (3, 40)):
            table = {"kind": "tensor-pooling", "order": order, "components": components}
            yield f"stage {stage}, order {order}", *measure(job, [table], folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(HEADER, rows(folder))
