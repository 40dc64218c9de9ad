"""The eleven public sets that the default recipe is judged on, as jobs with no settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness import data_folder

from dasksice.api import workspace
from dasksice.pipeline.progress import Progress
from dasksice.pipeline.protocols import Fold
from dasksice.pipeline.run import open_study
from dasksice.pipeline.study import Study
from dasksice.pipeline.workspace import Workspace
from dasksice.settings.job import JobFile

DATA = data_folder()


def _job(source: str, format: str, split: dict[str, Any], **data: Any) -> dict[str, Any]:
    return {"data": {"source": str(DATA / source), "format": format, **data}, "split": split}


def _odd_subjects(source: str, format: str, subjects: int = 10, **data: Any) -> dict[str, Any]:
    split = {"train": {"subject": list(range(1, subjects, 2))}}
    return _job(source, format, split, group="subject", **data)


SKELETONS = {
    "MSR-Action3D": _odd_subjects(
        "msr-action3d", "msr-action3d", exclude=str(DATA / "msr-action3d/excluded_10.txt")
    ),
    "MSRC-12": _odd_subjects("msrc12/gestures.npz", "numpy", 30, skeleton="kinect-v1"),
    "UTKinect": _odd_subjects("utkinect", "utkinect"),
    "Florence3D": _odd_subjects("florence3d", "florence3d"),
    "MSR-DailyActivity3D": _odd_subjects("msr-dailyactivity3d", "msr-dailyactivity3d"),
    "HDM05": _job("hdm05", "amc", {"train": {"subject": ["bd", "mm"]}}, group="subject"),
}
SETS = {
    **SKELETONS,
    "ABIDE": _job("abide/series.npz", "numpy", {"folds": 10, "stratify": "site"}, group=False),
    **{
        name: _job(f"uea/{name}", "ts", {"train": {"split": "TRAIN"}}, group=False)
        for name in ("JapaneseVowels", "NATOPS", "Epilepsy", "Handwriting")
    },
}


@contextmanager
def opened(name: str, cache: str) -> Iterator[tuple[Workspace, Study, list[Fold]]]:
    """A set's rows and its protocol's folds, exactly as a run would have them."""
    job = JobFile.read(SETS[name] | {"cache": {"path": cache}}).job()
    with workspace(job, None, None, Progress()) as space:
        yield space, *open_study(space, job)
