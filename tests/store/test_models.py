import json

import numpy as np
import pytest

from dasksice import InputError, RunError, SequenceClassifier
from dasksice.store.models import load_model
from jobs import SEQUENCES, SICE, TABLE


@pytest.fixture(scope="module")
def fitted():
    return SequenceClassifier(SICE, skeleton="kinect-v1").fit(SEQUENCES, TABLE["label"])


def edit(folder, change):
    group = json.loads((folder / "zarr.json").read_text())
    group["attributes"] |= change
    (folder / "zarr.json").write_text(json.dumps(group))


def test_a_model_keeps_only_support_vectors_at_levels_with_weight(fitted, tmp_path):
    fitted.save(tmp_path)
    (part,) = load_model(tmp_path).parts
    support = np.concatenate([np.asarray(block) for block in part.support], axis=1)
    assert support.shape[0] == np.count_nonzero(fitted.weights_[0]) < 4
    assert support.shape[1] == fitted.training_["support"] < len(SEQUENCES)
    assert {file.name.split(".")[0] for file in tmp_path.rglob("*.*")} == {"zarr", "c"}


def test_saving_again_leaves_nothing_of_the_earlier_model(fitted, tmp_path):
    SequenceClassifier("covariance").fit(SEQUENCES[:8], TABLE["label"][:8]).save(tmp_path / "a")
    fitted.save(tmp_path / "a")
    fitted.save(tmp_path / "b")
    first, second = ({file.name for file in (tmp_path / name).iterdir()} for name in "ab")
    assert first == second


def test_other_files_are_not_overwritten(fitted, tmp_path):
    (tmp_path / "thesis.tex").write_text("...")
    with pytest.raises(InputError, match="something other than a model"):
        fitted.save(tmp_path)


def test_an_edited_or_later_model_is_refused(fitted, tmp_path):
    fitted.save(tmp_path)
    edit(tmp_path, {"temperature": 9})
    with pytest.raises(RunError, match="damaged"):
        load_model(tmp_path)
    edit(tmp_path, {"version": 99})
    with pytest.raises(InputError, match="later dasksice"):
        load_model(tmp_path)
