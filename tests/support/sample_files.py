"""Small files in every format, written from known values by the formats' descriptions."""

import json

import h5py
import numpy as np
from scipy.io import savemat

from dasksice.features.skeletons import LAYOUTS
from dasksice.readers import make_reader


def read(format, path, **options):
    return list(make_reader(format, options).read(path))


def write(path, lines):
    """Write each item as a line: text as it is, and numbers joined by spaces."""
    path.parent.mkdir(parents=True, exist_ok=True)
    texts = [line if isinstance(line, str) else " ".join(map(str, line)) for line in lines]
    path.write_text("\n".join(texts) + "\n")
    return path


def write_json(path, tree):
    return write(path, [json.dumps(tree, indent=1)])


def numbers(*shape):
    return np.random.default_rng(0).uniform(1, 2, shape).round(3)


def person(layout, frames=8, at=2.0, swing=0.2, size=1.0):
    """Someone standing `at` a distance along x, whose left wrist swings once."""
    skeleton = LAYOUTS[layout]
    points = np.tile(np.array(skeleton.pose, float), (frames, 1, 1))
    points[:, skeleton.index("left_wrist"), 0] += swing * np.sin(np.linspace(0, 3, frames))
    points *= size
    points[..., :2] += at, 2
    return points.round(4)


def scored(points, confidence=0.9):
    return np.concatenate([points, np.full_like(points[..., :1], confidence)], axis=-1)


def msr_action3d(folder):
    rows = scored(numbers(3 * 20, 3), 1).tolist()
    return write(folder / "a02_s03_e01_skeleton3D.txt", rows)


def daily_activity(folder, frames=None):
    """The original form. Each of `frames` is a list of bodies."""
    frames = frames or [[body] for body in numbers(2, 20, 3)]
    lines = [[len(frames), 20]]
    for bodies in frames:
        lines.append([40 * len(bodies)])
        for joint in np.reshape(bodies, (-1, 3)).tolist():
            lines += [[*joint, 1], [0.5, 0.5, 9000, 1]]
    return write(folder / "a02_s03_e01_skeleton.txt", lines)


def daily_activity_numbered(folder):
    points = numbers(2, 20, 3)
    lines = [[frame + 1, joint + 1, *points[frame, joint]] for frame, joint in np.ndindex(2, 20)]
    return write(folder / "a02_s03_e01_skeleton_proj.txt", lines)


def msrc12(folder):
    """Two empty frames, then six of someone."""
    frames = [np.zeros((20, 4))] * 2 + list(scored(numbers(6, 20, 3), 1))
    write(folder / "P1_1_7A_p06.sep", ["1 2", "4 6"])
    rows = [[1_000_000 + 40_000 * row, *frame.ravel()] for row, frame in enumerate(frames)]
    return write(folder / "P1_1_7A_p06.csv", rows)


def utkinect(folder):
    labels = ["s01_e01", "walk: 1 5", "s02_e01", "walk: 11 16", "carry: NaN NaN", "push: 22 30"]
    write(folder / "actionLabel.txt", labels)
    frames = zip([10, 12, 12, 16, 20, 22, 24], numbers(7, 60), strict=True)
    return write(folder / "joints/joints_s02_e01.txt", [[n, *row] for n, row in frames])


def florence3d(folder):
    keys = [[1, 4, 9]] * 2 + [[2, 5, 8]] * 3
    rows = [[*key, *row] for key, row in zip(keys, numbers(5, 45), strict=True)]
    return write(folder / "Florence_dataset_WorldCoordinates.txt", rows)


def florence3d_mat(folder):
    records = np.empty((2, 1), object)
    for row, (subject, action, clip) in enumerate([(4, 9, slice(2)), (5, 8, slice(2, 5))]):
        points = numbers(5, 15, 3)[clip][..., [0, 2, 1]].T
        records[row, 0] = {"subject": subject, "action": action, "original_skeletal_data": points}
    savemat(folder / "skeletal_data.mat", {"skeletal_data": records})
    return folder / "skeletal_data.mat"


def ntu(folder, frames=None):
    """Each of `frames` is a list of (id, joints)."""
    both = zip(person("kinect-v2", 3), person("kinect-v2", 3, at=3, swing=0.1), strict=True)
    frames = frames or [[(72057594037931101, one), (72057594037931102, two)] for one, two in both]
    lines = [[len(frames)]]
    for bodies in frames:
        lines.append([len(bodies)])
        for identity, joints in bodies:
            lines += [[identity, 0, 1, 1, 1, 1, 0, 0.02, 0.05, 2], [25]]
            lines += [[*joint, 270.5, 190.5, 1030, 520, 0, 0, 0, 0, 2] for joint in joints]
    return write(folder / "S001C002P003R002A050.skeleton", lines)


TS = """# Two channels
@problemName Toy
@timeStamps false
@missing true
@univariate false
@dimensions 2
@equalLength false
@classLabel true up down
@data
1,2,3:4,?,6:up
7.5,8:-9,1e1:down"""

ARFF = r"""% Two channels
@relation Toy
@attribute series relational
  @attribute t1 numeric
  @attribute t2 numeric
  @attribute t3 numeric
@end series
@attribute target {up,'far down'}
@data
'1,2,3\n4,?,6',up
'7.5,8,?\n-9,1e1,?','far down'"""

ASF = """:version 1.10
:units
  length 0.5
  angle deg
:root
  order TX TY TZ RX RY RZ
  axis XYZ
  position 0 0 0
  orientation 0 0 0
:bonedata
  begin
    name upper
    direction 1 0 0
    length 2
    axis 0 0 0 XYZ
    dof rz
    limits (-180 180)
  end
  begin
    name lower
    direction 1 0 0
    length 1
    axis 0 0 90 XYZ
    dof rx ry
  end
:hierarchy
  begin
    root upper
    upper lower
  end"""

AMC = """:FULLY-SPECIFIED
:DEGREES
1
root 1 0 0 0 0 0
upper 90
lower 0 0
2
lower 90 0
root 0 0 0 0 0 0
upper 0"""

BVH = """HIERARCHY
ROOT hip
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT knee
  {
    OFFSET 0 -2 0
    CHANNELS 3 Yrotation Zrotation Xrotation
    End Site
    {
      OFFSET 1 -1 3
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.04
1 2 3 0 0 0 0 0 0
4 5 6 10 20 30 40 50 60"""


def ts(folder):
    return write(folder / "Toy_TRAIN.ts", [TS])


def arff(folder):
    return write(folder / "Toy_TEST.arff", [ARFF])


def amc(folder):
    write(folder / "HDM_bd.asf", [ASF])
    return write(folder / "HDM_bd_walk2Steps_001_120.amc", [AMC])


def bvh(folder):
    return write(folder / "kick.bvh", [BVH])


def npy(folder):
    np.save(folder / "one.npy", numbers(5, 3))
    return folder / "one.npy"


def npz(folder):
    path = folder / "packed.npz"
    np.savez_compressed(path, frames=numbers(5, 3), offsets=[0, 2, 5], label=["up", "down"])
    return path


def mat(folder):
    cells = np.empty((2, 1), object)
    cells[:, 0] = np.split(numbers(5, 3), [2])
    savemat(folder / "cells.mat", {"clips": cells, "label": [1.0, 2.0], "site": ["nyu", "ucla"]})
    return folder / "cells.mat"


def mat73(folder):
    """The same variables in HDF5 behind MATLAB's header, each with its axes reversed."""
    path = folder / "cells.mat"
    with h5py.File(path, "w", userblock_size=512) as file:
        clips = enumerate(np.split(numbers(5, 3), [2]))
        cells = [file.create_dataset(f"#refs#/{n}", data=clip.T).ref for n, clip in clips]
        file.create_dataset("clips", data=[cells], dtype=h5py.ref_dtype)
        file["label"] = [[1.0], [2.0]]
        file["site"] = np.array([[*b"nyu "], [*b"ucla"]], np.uint16).T
        file["site"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return path


def coco(folder, frames=None):
    """Results as AlphaPose writes them. Each of `frames` is a list of (id, keypoints)."""
    frames = frames or [[(0.0, body)] for body in scored(person("coco", 3))]
    results = [
        {"image_id": f"{frame}.jpg", "keypoints": body.ravel().tolist(), "idx": identity}
        for frame, bodies in enumerate(frames)
        for identity, body in bodies
    ]
    return write_json(folder / "clip.json", results)


def openpose(folder, frames=None, video="clip"):
    """Each of `frames` is a list of keypoints."""
    frames = frames or [[body] for body in scored(person("openpose-25", 3))]
    for frame, bodies in enumerate(frames):
        people = [{"person_id": [-1], "pose_keypoints_2d": b.ravel().tolist()} for b in bodies]
        write_json(folder / f"{video}_{frame:012}_keypoints.json", {"people": people})
    return folder / f"{video}_{0:012}_keypoints.json"


FIELDS = ("x", "y", "z", "visibility")


def landmarks(body):
    return [dict(zip(FIELDS, joint, strict=True)) for joint in body.tolist()]


def mediapipe_json(folder):
    frames = [{"pose_landmarks": [landmarks(body)]} for body in scored(person("mediapipe", 3))]
    return write_json(folder / "clip.json", frames)


def mediapipe_wide(folder, heading="{field}{number}"):
    joints = enumerate(LAYOUTS["mediapipe"].joints)
    names = [heading.format(field=f, number=n, name=name) for n, name in joints for f in FIELDS]
    rows = [[frame, *body.ravel()] for frame, body in enumerate(scored(person("mediapipe", 3)))]
    return write(folder / "clip.csv", [",".join(map(str, r)) for r in [["frame", *names], *rows]])


def mediapipe_long(folder):
    bodies, names = scored(person("mediapipe", 3)), LAYOUTS["mediapipe"].joints
    rows = [["frame_id", "landmark_id", "name", *FIELDS]]
    rows += [[*at, names[at[1]], *bodies[at]] for at in np.ndindex(3, 33)]
    return write(folder / "clip.csv", [",".join(map(str, row)) for row in rows])


SAMPLES = [
    ("msr-action3d", msr_action3d),
    ("msr-dailyactivity3d", daily_activity),
    ("msr-dailyactivity3d", daily_activity_numbered),
    ("msrc12", msrc12),
    ("utkinect", utkinect),
    ("florence3d", florence3d),
    ("florence3d", florence3d_mat),
    ("ntu", ntu),
    ("ts", ts),
    ("arff", arff),
    ("amc", amc),
    ("bvh", bvh),
    ("numpy", npy),
    ("numpy", npz),
    ("mat", mat),
    ("mat", mat73),
    ("coco", coco),
    ("openpose", openpose),
    ("mediapipe", mediapipe_json),
    ("mediapipe", mediapipe_wide),
    ("mediapipe", mediapipe_long),
]
