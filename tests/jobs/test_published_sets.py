"""The jobs for published tables, and for sets that are tested on made-up files alone."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import sample_files

import dasksice
from dasksice.features.schema import Schema
from dasksice.features.skeletons import LAYOUTS
from dasksice.pipeline.grid import points
from dasksice.settings.job import JobFile
from dasksice.store.models import load_model

JOBS = Path(__file__).parents[2] / "jobs"


def swept(name):
    grid = points(JobFile.read(JOBS / "paper" / f"{name}.toml"))
    return {" ".join(point.choices.values()): point.file.job() for point in grid}


def schema_of(layout):
    return Schema(channels=LAYOUTS[layout].channels, skeleton=LAYOUTS[layout])


@pytest.mark.parametrize("name", sorted(path.stem for path in JOBS.glob("paper/*.toml")))
def test_every_point_is_a_different_valid_job(name):
    jobs = swept(name).values()
    assert len({job.model_dump_json() for job in jobs}) == len(jobs) > 1


@pytest.mark.parametrize(
    ("name", "layout", "features"),
    [
        ("table1-hdm05", "hdm05", 93),
        ("table2-msrc12", "kinect-v1", 60),
        ("table3-msr-action3d", "msr-action3d", 120),
        ("table4-msr-dailyactivity3d", "kinect-v1", 120),
    ],
)
def test_the_tables_have_the_papers_features_and_levels(name, layout, features):
    (descriptor,) = swept(name)["SICE-RP M"].descriptor
    assert descriptor.shape(schema_of(layout)) == (10, features * (features + 1) // 2)


@pytest.mark.parametrize(
    ("name", "point", "layout", "lengths"),
    [
        ("florence3d", "SCK+DCK", "florence3d", [26_565, 16_920]),
        ("florence3d", "DCK, six joints", "florence3d", [9_450]),
        ("utkinect", "SCK+DCK", "kinect-v1", [40_480, 16_920]),
        ("msr-action3d", "AS1 to AS3", "msr-action3d", [40_480, 16_920]),
    ],
)
def test_the_slides_descriptors_have_the_published_sizes(name, point, layout, lengths):
    descriptors = swept(f"slides-{name}")[point].descriptor
    assert [one.shape(schema_of(layout))[1] for one in descriptors] == lengths


def run(name, folder, *overrides):
    """The job as it is, beside a data folder of our own."""
    (folder / "jobs").mkdir()
    job = shutil.copy(JOBS / f"{name}.toml", folder / "jobs")
    return dasksice.run(job, folder / "run", overrides=["model.width=5", "model.C=100", *overrides])


def test_adhd200(tmp_path):
    root, random = tmp_path / "data/adhd200", np.random.default_rng(0)
    regions = [*range(2001, 8301, 70), *range(9001, 9027)]
    heading = "\t".join(["File", "Sub-brick", *(f"Mean_{region}  " for region in regions)])
    for release, site, first, diagnoses, table in [
        ("train", "NYU", 10001, "0102", "NYU/NYU_phenotypic.csv"),
        ("train", "KKI", 1018959, "0301", "KKI/KKI_phenotypic.csv"),
        ("test", "NYU", 21005, ["0", "1", "pending"], "allSubs_testSet_phenotypic_dx.csv"),
    ]:
        lines = [f"{first + n},5,{diagnosis}" for n, diagnosis in enumerate(diagnoses)]
        key = "ID" if release == "test" else "ScanDir ID"
        sample_files.write(root / release / table, [f"{key},Site,DX", *lines])
        for subject in (f"{first + n:07}" for n in range(len(diagnoses))):
            for scan in (f"sfnwmrda{subject}_session_1_rest_{n}" for n in (1, 2)):
                values = random.normal(size=(60, 116)).round(3).astype(str)
                rows = ["\t".join([f"{scan}.nii.gz", f"{n}[?]", *v]) for n, v in enumerate(values)]
                path = root / release / site / subject / f"{scan}_aal_TCs.1D"
                sample_files.write(path, [heading, *rows])
    metrics = run("adhd200", tmp_path)
    assert metrics["classes"] == ["ADHD", "control"]
    assert (metrics["training"]["rows"], np.sum(metrics["confusion"])) == (8, 2)
    assert len(load_model(tmp_path / "run").schema.channels) == 90


def test_full_hdm05(tmp_path):
    root, random = tmp_path / "data/hdm05-full", np.random.default_rng(0)
    for actor in ("bd", "bk", "dg", "mm", "tr"):
        sample_files.write(root / f"HDM_{actor}.asf", [sample_files.ASF])
        for motion, (upper, lower) in {"walk2Steps": (40, 1), "clap1Reps": (1, 40)}.items():
            lines = [":DEGREES"]
            for frame, (first, second) in enumerate(random.normal(size=(20, 2)), 1):
                lines += [[frame], ["root", *[0] * 6], ["upper", upper * first]]
                lines.append(["lower", lower * second, 0])
            sample_files.write(root / f"HDM_{actor}_{motion}_001_120.amc", lines)
    metrics = run("hdm05-full", tmp_path)
    assert metrics["classes"] == ["clap1Reps", "walk2Steps"]
    assert metrics["confusion"] == [[3, 0], [0, 3]]


def test_ntu_rgbd(tmp_path):
    root, random = tmp_path / "data/ntu-rgbd", np.random.default_rng(0)
    for subject in range(1, 41):
        action = 1 + 49 * (subject % 2)
        people = [sample_files.person("kinect-v2", 4, at) for at in (2, 3)[: 1 + subject % 2]]
        moving = np.array(people).swapaxes(0, 1) + random.normal(0, 0.01, (4, len(people), 25, 3))
        written = sample_files.ntu(root, [list(enumerate(frame.round(4))) for frame in moving])
        written.rename(root / f"S001C002P{subject:03}R001A{action:03}.skeleton")
    sample_files.ntu(root, [[], []])
    metrics = run("ntu-rgbd", tmp_path, "model.mirror=false")
    assert (metrics["classes"], metrics["training"]["rows"]) == ([1, 50], 20)
    assert metrics["accuracy"] == 1
