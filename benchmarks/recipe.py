"""The default recipe against its peers, and what each of its ingredients adds.

    accuracy  errors on the test rows of each set's protocol
    peers     only the peers' errors, which --work keeps for later runs
    speed     fit and predict on MSR-Action3D, against MultiRocket
    ablation  errors of cross-validation within the training rows; no test row is scored

Set AEON_PYTHON to a Python that has aeon. The other peers are pyriemann and nilearn.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from harness import print_table, seconds
from recipe_ablation import ablate
from recipe_peers import PEERS
from recipe_sets import SETS, SKELETONS, opened

from dasksice import SequenceClassifier
from dasksice.features.preparation import Preparation
from dasksice.pipeline.evaluation import cross_validate
from dasksice.pipeline.protocols import Fold
from dasksice.pipeline.study import Study


def run_peer(peer: str, study: Study, folds: Sequence[Fold]) -> dict[str, float]:
    """Skeletons are hip-centred and resampled to 48 frames; MultiRocket needs one length."""
    store, rows = study.store, np.arange(len(study.store))
    clips = store.rows().read()
    steps = Preparation()
    if store.schema.skeleton:
        steps = Preparation(centre="frame", size="none", length=48)
    elif peer == "MultiRocket":
        steps = Preparation(length=max(32, int(np.median([len(clip) for clip in clips]))))
    clips = [steps.apply(clip, store.schema) for clip in clips]
    python = os.environ["AEON_PYTHON"] if peer == "MultiRocket" else sys.executable
    with tempfile.TemporaryDirectory() as folder:
        np.savez(
            path := f"{folder}/set.npz",
            frames=np.concatenate(clips),
            cuts=np.cumsum([len(clip) for clip in clips[:-1]]),
            labels=study.cohort.labels,
            train=[np.isin(rows, fold.train) for fold in folds],
            test=[np.isin(rows, fold.test) for fold in folds],
        )
        script = Path(__file__).with_name("recipe_peers.py")
        return json.loads(subprocess.check_output([python, script, peer, path]))


def peer_errors(name: str, work: Path) -> Iterator[int]:
    for peer in PEERS:
        if not (kept := work / f"{name}, {peer}.json").exists():
            with opened(name, str(work / "cache")) as (_, study, folds):
                kept.write_text(json.dumps(run_peer(peer, study, folds)))
        yield json.loads(kept.read_text())["errors"]


def accuracy_rows(names: Sequence[str], work: Path) -> Iterator[list[object]]:
    accuracies, skeleton_errors = [], []
    for name in names:
        with opened(name, str(work / "cache")) as (space, study, folds):
            predictions = cross_validate(space, study, folds, alone=len(folds) == 1)
        ours = np.sum(predictions.predicted != predictions.truth)
        errors, tested = np.array([ours, *peer_errors(name, work)]), len(predictions.rows)
        accuracies.append(100 * (1 - errors / tested))
        skeleton_errors.append(errors * (name in SKELETONS))
        chosen = dict.fromkeys(fold.training["recipe"] for fold in predictions.folds)
        yield [name, tested, *accuracies[-1].round(1), " or ".join(chosen)]
    yield ["Mean", "", *np.mean(accuracies, axis=0).round(1), ""]
    yield ["Errors on skeletons", "", *np.sum(skeleton_errors, axis=0), ""]


def speed_row(work: Path) -> list[object]:
    with opened("MSR-Action3D", str(work / "cache")) as (_, study, folds):
        theirs = run_peer("MultiRocket", study, folds)["seconds"]
        cohort, (fold,) = study.cohort, folds
        train, test = (study.store.rows(rows).read() for rows in (fold.train, fold.test))
    model = SequenceClassifier(skeleton="msr-action3d")
    labels, groups = cohort.labels[fold.train], study.store.table["subject"].iloc[fold.train]
    model.fit(train[:40], labels[:40]).predict(test[:2])  # Compiling is not timed.
    ours = seconds(lambda: model.fit(train, labels, groups).predict(test))
    return [f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.1f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "mode", nargs="?", default="accuracy", choices=["accuracy", "peers", "speed", "ablation"]
    )
    parser.add_argument("--sets", nargs="+", default=list(SETS), choices=SETS)
    parser.add_argument("--work", type=Path, help="a folder that keeps finished work")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = (given.work or Path(temporary)).absolute()
        work.mkdir(parents=True, exist_ok=True)
        match given.mode:
            case "accuracy":
                header = ["Set", "Test rows", "dasksice", *PEERS, "Chosen"]
                print_table(header, accuracy_rows(given.sets, work))
            case "peers":
                rows = ([name, *peer_errors(name, work)] for name in given.sets)
                print_table(["Errors", *PEERS], rows)
            case "speed":
                print_table(["dasksice, s", "MultiRocket, s", "Ratio"], [speed_row(work)])
            case "ablation":
                ablate(given.sets, str(work / "cache"))


if __name__ == "__main__":
    main()
