"""Image files through whole jobs."""

import numpy as np
import pandas as pd
import pytest
from pictures import picture
from PIL import Image

import dasksice
from dasksice.store.models import load_model


def write_pictures(folder, seeds):
    """A folder a class; colour, grey and 16-bit files of differing sizes."""
    for seed in seeds:
        pixels = picture(seed, (64 + seed, 70))
        forms = [pixels, pixels[..., 0], pixels[..., 0].astype(np.uint16) * 257]
        (folder / f"class{seed % 3}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(forms[seed // 3 % 3]).save(folder / f"class{seed % 3}" / f"{seed}.png")
    return str(folder)


@pytest.fixture
def job(tmp_path):
    source = write_pictures(tmp_path / "pictures", range(27))
    return {
        "data": {"source": source, "format": "images", "folders": "label"},
        "split": {"folds": 3},
        "cache": {"path": str(tmp_path / "cache")},
    }


def test_a_dictionary_is_learned_on_workers_and_saved_for_new_files(job, tmp_path, client):
    job["descriptor"] = [{"kind": "bag-of-words", "atoms": 13}]
    assert dasksice.run(job, tmp_path / "run", client)["accuracy"] > 0.9
    assert load_model(tmp_path / "run").parts[0].fitted["joined_atoms"].shape == (13, 64)
    # These are all grey, and must still be read as the model's colour images were.
    write_pictures(tmp_path / "new", range(30, 36))
    predictions = dasksice.predict(tmp_path / "run", tmp_path / "new")
    assert len(predictions) == 6
    assert predictions["predicted"].tolist() == predictions["label"].tolist()


def test_pictures_need_no_descriptor(job, tmp_path):
    job["split"] = {"test": {"number": list(range(9))}}
    job["data"]["pattern"] = "{number}"
    assert dasksice.run(job, tmp_path / "run")["accuracy"] == 1


def test_the_tiles_of_one_image_stay_in_one_fold(job, tmp_path):
    job["data"]["tile"] = 32
    job["descriptor"] = [{"kind": "sice", "levels": 2, "pyramid": [1, 2]}]
    assert dasksice.run(job, tmp_path / "run")["accuracy"] > 0.9
    rows = pd.read_csv(tmp_path / "run" / "predictions.csv")
    folds = rows.groupby(rows["id"].str.partition(":")[0])["fold"]
    assert set(folds.size()) == {4}
    assert set(folds.nunique()) == {1}


def test_feature_maps_are_pooled_by_default(job, tmp_path):
    """The class is in how two channels vary together, which their averages cannot show."""
    maps, labels = np.random.default_rng(0).standard_normal((24, 7, 6, 16)), np.arange(24) % 2
    maps[..., 1] = maps[..., 0] * (2 * labels - 1)[:, None, None]
    dasksice.write_store(tmp_path / "maps.zarr", maps, {"label": labels}, kind="image")
    job["data"] = {"store": str(tmp_path / "maps.zarr")}
    assert dasksice.run(job, tmp_path / "run")["accuracy"] == 1
