"""The pages of the manual, their examples, and the files that those take for granted."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import sample_files
from ingesting import noise, save
from pictures import picture
from PIL import Image
from toy_jobs import linked_series

import dasksice

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PEOPLE = range(5)


def blocks(page):
    """The language and the code of each example."""
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(code):
    """The arguments of each `dasksice` line of a shell example."""
    lines = (shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines())
    return [words[1:] for words in lines if words[:1] == ["dasksice"]]


def labelled_recordings():
    rows = [{"file": f"{n}.csv", "label": n % 2, "subject": n // 4} for n in range(20)]
    for seed, row in enumerate(rows):
        save(Path("recordings", row["file"]), noise(seed=seed))
    pd.DataFrame(rows).to_csv("labels.csv", index=False)


def sorted_walks():
    for seed, label in enumerate(["walk", "run"]):
        save(Path("walks", label, "s007_take2.csv"), noise(seed=seed))


def a_job():
    for name in ("walks.zarr", "new.zarr"):
        dasksice.write_store(name, *linked_series(["walk", "run"]))
    for name in ("job.toml", "other.toml"):
        Path(name).write_text('descriptor = "sice"\n[data]\nstore = "walks.zarr"\n')


def a_run():
    a_job()
    dasksice.run("job.toml", "runs/a")


def long_recordings():
    names = [f"p{person}_monday" for person in PEOPLE]
    for seed, name in enumerate([*names, "friday"]):
        folder = Path("recordings" if name in names else "new_recordings")
        save(folder / f"{name}.csv", noise(500, seed=seed), time=np.arange(500) / 50)
    spans = [(name, *span) for name in names for span in [(0, 5, "walk"), (5, 10, "stairs")]]
    table = pd.DataFrame(spans, columns=["recording", "start", "end", "label"])
    table.to_csv("activities.csv", index=False)


def pose_clips():
    for folder, swing in [("clips/wave", 0.5), ("clips/bow", 0.1), ("new-clips", 0.5)]:
        for person in PEOPLE:
            bodies = sample_files.person("coco", 20, swing=swing + person / 50)
            frames = [[(None, body)] for body in sample_files.scored(bodies)]
            sample_files.coco(Path(folder), frames).rename(f"{folder}/p{person}_1.json")


def photos():
    for grain, folder in enumerate(["photos/rose", "photos/tulip", "new-photos"]):
        Path(folder).mkdir(parents=True)
        for number in range(5):
            Image.fromarray(picture(3 * number + grain)).save(f"{folder}/{number}.png")


GIVEN = {
    "README.md": labelled_recordings,
    "data.md": sorted_walks,
    "images.md": photos,
    "jobs.md": a_job,
    "poses.md": pose_clips,
    "reports.md": a_run,
    "scale.md": a_job,
    "storage.md": a_run,
    "wearables.md": long_recordings,
}
