from pathlib import Path

import numpy as np
import pytest
import sample_files as files
from numpy.testing import assert_allclose, assert_array_equal
from sample_files import landmarks, person, read, scored, write_json

import dasksice
from dasksice.errors import InputError
from dasksice.pipeline.engine import Engine
from dasksice.pipeline.ingest import ingest
from dasksice.settings.data import Data

ACTOR = person("coco", 3)


def stored(tmp_path, format, source, **options):
    data = Data.parse({"format": format, "source": source, **options})
    store = ingest(data, tmp_path / "store.zarr", Engine(), overwrite=True)
    return store, list(store.rows().read())


def example(language):
    page = (Path(__file__).parents[2] / "docs/poses.md").read_text()
    return page.partition(f"```{language}")[2].partition("```")[0]


def coco_forms():
    flat = scored(ACTOR).reshape(3, -1).tolist()
    yield [{"image_id": n, "keypoints": flat[n]} for n in (2, 0, 1)]
    yield [{"image_id": f"{n}.jpg", "keypoints": flat[n] + [7] * 27} for n in range(3)]
    yield {
        "images": [{"id": 90 - n, "file_name": f"walk/{n:04}.png"} for n in range(3)],
        "annotations": [{"image_id": 90 - n, "keypoints": flat[n]} for n in range(3)],
    }
    bodies = [{"keypoints": body, "keypoint_scores": [0.9] * 17} for body in ACTOR.tolist()]
    yield {"instance_info": [{"frame_id": n, "instances": [bodies[n]]} for n in range(3)]}


@pytest.mark.parametrize("tree", [*coco_forms()], ids=["results", "halpe", "annotations", "mmpose"])
def test_every_form_of_coco_gives_the_same_clip(tree, tmp_path):
    (record,) = read("coco", write_json(tmp_path / "clip.json", tree), fps=25)
    assert_array_equal(record.values, ACTOR)
    assert_allclose(record.times, [0, 0.04, 0.08])
    assert record.skeleton.name == "coco"


def test_coco_images_of_different_videos_are_different_clips(tmp_path):
    names = ["run/9.jpg", "run/10.jpg", "walk/9.jpg"]
    bodies = scored(ACTOR).reshape(3, -1).tolist()
    tree = [{"image_id": name, "keypoints": body} for name, body in zip(names, bodies, strict=True)]
    run, walk = read("coco", write_json(tmp_path / "all.json", tree))
    assert (run.name, walk.name) == ("run", "walk")
    assert_array_equal(run.values, ACTOR[:2])


def test_coco_refuses_another_number_of_joints(tmp_path):
    path = files.coco(tmp_path, [[(1, scored(ACTOR[0]))], [(1, np.ones((18, 3)))]])
    with pytest.raises(InputError, match=r"at \[1\]: .* 17 joints, not 54 values"):
        read("coco", path)


def test_missed_and_doubtful_joints_are_interpolated_and_counted(tmp_path):
    truth = person("coco", 5, swing=0) + np.arange(5)[:, None, None]
    bodies = scored(truth)
    bodies[1, 3], bodies[2, 9], bodies[:, 15] = (0, 0, 0), (300, 200, 0.1), (0, 0, 0)
    path = files.coco(tmp_path, [[(None, body)] for body in bodies])
    store, (values,) = stored(tmp_path, "coco", path, min_confidence=0.2)
    truth[:, 15] = truth[:, 13]
    assert_allclose(values, truth.reshape(5, -1), rtol=1e-6)
    assert store.counts["missed joints interpolated"] == 2


@pytest.mark.parametrize("layout", ["openpose-25", "openpose-18"])
def test_openpose_joins_the_files_of_each_video(layout, tmp_path):
    actor = person(layout, 12)
    frames = [[body] for body in scored(actor)]
    files.openpose(tmp_path / "in", [*frames[:4], [], *frames[4:]], video="take1")
    files.openpose(tmp_path / "in", frames[:2], video="take2")
    store, (first, second) = stored(tmp_path, "openpose", tmp_path / "in")
    assert_allclose(first, actor.reshape(12, -1), rtol=1e-6)
    assert len(second) == 2 and store.counts["empty frames dropped"] == 1
    assert store.schema.skeleton.name == layout
    with pytest.raises(InputError, match="this clip starts at take1_000000000000"):
        read("openpose", tmp_path / "in/take1_000000000003_keypoints.json")


@pytest.mark.parametrize(
    "writer",
    [
        files.mediapipe_json,
        files.mediapipe_long,
        files.mediapipe_wide,
        lambda folder: files.mediapipe_wide(folder, "Landmark_{number}_{field}"),
        lambda folder: files.mediapipe_wide(folder, "{name}.{field}"),
    ],
)
def test_every_form_of_mediapipe_gives_the_same_clip(writer, tmp_path):
    path, actor = writer(tmp_path), person("mediapipe", 3)
    assert_array_equal(read("mediapipe", path)[0].values, actor)
    (flat,) = read("mediapipe", path, depth=False)
    assert_array_equal(flat.values, actor[..., :2])
    assert flat.skeleton.name == "mediapipe-2d"


def test_mediapipe_frames_may_be_bare_or_empty(tmp_path):
    first, _, last = map(landmarks, scored(person("mediapipe", 3)))
    (record,) = read("mediapipe", write_json(tmp_path / "clip.json", [first, None, [], last]))
    assert_allclose(record.times, [0, 0.1])


def test_mediapipe_names_a_column_that_is_not_there(tmp_path):
    path = files.mediapipe_wide(tmp_path)
    path.write_text(path.read_text().replace("y15,", "angle,"))
    with pytest.raises(InputError, match="no column for left_wrist_y"):
        read("mediapipe", path)


def test_several_mediapipe_clips_in_one_table_need_an_id(tmp_path):
    header, *rows = files.mediapipe_wide(tmp_path).read_text().split()
    lines = [f"video,label,{header}", *(f"{clip},{row}" for clip in ("a,1", "b,2") for row in rows)]
    path = files.write(tmp_path / "all.csv", lines)
    with pytest.raises(InputError, match=r"row 4: the frame number goes back.*set `id`"):
        read("mediapipe", path)
    clips = read("mediapipe", path, id="video")
    assert [(clip.name, clip.columns["label"]) for clip in clips] == [("a", "1"), ("b", "2")]


def test_a_store_is_the_same_whoever_comes_first_in_files_or_arrays(tmp_path):
    one, other = scored(person("coco", swing=0.1)), scored(person("coco", at=3, swing=0.4))
    one[3, 7] = 0
    clips = []
    for number, pair in enumerate([np.stack([one, other], 1), np.stack([other, one], 1)]):
        path = files.coco(tmp_path, [list(enumerate(bodies)) for bodies in pair])
        clips += stored(tmp_path, "coco", path, people=2)[1]
        store = dasksice.write_store(tmp_path / f"{number}.zarr", [pair], skeleton="coco-pair")
        clips += store.rows().read()
    assert_allclose(clips[0][:, :34], other[..., :2].reshape(8, -1), rtol=1e-6)
    assert_array_equal(clips, [clips[0]] * 4)


def test_the_documented_model_does_not_care_who_is_first():
    exec(example("python"), names := {})
    assert names["model"].predict(names["swapped"]).tolist() == names["labels"]


def test_the_documented_job_labels_new_clips(tmp_path):
    (job := tmp_path / "poses.toml").write_text(example("toml"))
    random = np.random.default_rng(0)
    for folder, name, swing in [
        *(("clips/wave", name, 0.5) for name in "abcde"),
        *(("clips/rest", name, 0.0) for name in "abcde"),
        ("new-clips", "f", 0.5),
    ]:
        bodies = person("coco", 20, swing=swing) + random.normal(0, 0.005, (20, 17, 2))
        path = files.coco(tmp_path / folder, [[(None, body)] for body in scored(bodies)])
        path.rename(path.with_name(f"{name}_1.json"))
    assert dasksice.run(job, out=tmp_path / "run")["accuracy"] == 1
    predictions = dasksice.predict(tmp_path / "run/model", tmp_path / "new-clips")
    assert predictions["predicted"].tolist() == ["wave"]
