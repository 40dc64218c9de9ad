"""The geometry of a moving body: (frames, joints, dimensions) arrays in, the same out."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dasksice.errors import InputError
from dasksice.features.skeletons import Skeleton, bone_tree

# In body sizes: about the error of a depth camera's joints.
_TOUCHING = 0.1


class Anatomy(NamedTuple):
    """A layout as arrays, worked out once."""

    centre: np.ndarray  # (joints,) weights that give the hip centre
    across: np.ndarray  # (joints,) weights that give a vector from the right side to the left
    parents: np.ndarray  # (bones,)
    children: np.ndarray  # (bones,)
    paths: np.ndarray  # (joints, bones): 1 where the bone lies between the root and the joint
    reach: np.ndarray  # (bones,) weights that give the mean path length to an extremity
    proportions: np.ndarray  # (bones,) lengths in a standard body of size 1


@lru_cache(maxsize=64)
def anatomy(skeleton: Skeleton) -> Anatomy:
    count = len(skeleton.joints)
    tree = bone_tree(skeleton)
    parents, children = np.array(tree, np.intp).reshape(-1, 2).T
    paths = np.zeros((count, len(tree)))
    for bone, (parent, child) in enumerate(tree):
        paths[child] = paths[parent]
        paths[child, bone] = 1
    extremities = np.setdiff1d(children, parents)
    reach = paths[extremities].sum(axis=0) / max(len(extremities), 1)

    lengths = np.ones(len(tree))
    if skeleton.pose:
        pose = np.array(skeleton.pose)
        lengths = _norms(pose[children] - pose[parents])

    centre = np.bincount(skeleton.indices(skeleton.centre or skeleton.joints), minlength=count)
    proportions = lengths / (reach @ lengths or 1)
    across = _across(skeleton)
    return Anatomy(centre / centre.sum(), across, parents, children, paths, reach, proportions)


def _across(skeleton: Skeleton) -> np.ndarray:
    """Weigh the twins that start a limb (shoulders, hips): the rest swing about too freely."""
    twins = [skeleton.indices(pair) for pair in skeleton.pairs]
    paired = {joint for pair in twins for joint in pair}
    on_limbs = {child for parent, child in bone_tree(skeleton) if parent in paired}
    weights = np.zeros(len(skeleton.joints))
    for left, right in twins:
        if not {left, right} <= on_limbs:
            weights[left], weights[right] = 1, -1
    # Two people who face each other would cancel out, so the first sets the direction.
    weights[len(weights) // skeleton.people :] = 0
    return weights


def hip_centres(joints: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """The (frames, 1, dimensions) track of the body's centre."""
    return (anatomy(skeleton).centre @ joints)[:, None]


def bone_vectors(joints: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """Each bone of the tree as a vector from its parent to its child."""
    parts = anatomy(skeleton)
    return joints.take(parts.children, axis=1) - joints.take(parts.parents, axis=1)


def log_distances(joints: np.ndarray) -> np.ndarray:
    """(frames, pairs) logarithms of the joints' distances, which tell near from touching."""
    first, second = np.triu_indices(joints.shape[1], 1)
    return np.log(_norms(joints.take(first, axis=1) - joints.take(second, axis=1)) + _TOUCHING)


def outline(skeleton: Skeleton) -> list[int]:
    """The joints that give a posture its shape: the key ones, the limbs' roots, head and hip."""
    parent_of = {child: parent for parent, child in bone_tree(skeleton)}
    key, centre = skeleton.indices(skeleton.key_joints), skeleton.indices(skeleton.centre)
    paired = {joint for pair in skeleton.pairs for joint in skeleton.indices(pair)}
    limbs = paired - set(centre)

    def root(joint: int) -> int:
        return root(parent_of[joint]) if parent_of.get(joint) in limbs else joint

    head = [joint for joint in parent_of if joint not in paired][-1:]
    return list(dict.fromkeys([*key, *head, *centre, *map(root, key)]))


def upper_body(skeleton: Skeleton) -> list[int]:
    """The joints that stand above the centre at rest, and all that hang from them."""
    parts = anatomy(skeleton)
    heights = np.array(skeleton.pose)[:, skeleton.up_axis] * (-1 if "-" in skeleton.up else 1)
    heights -= parts.centre @ heights
    # The margin keeps out the pelvis, from which the legs hang.
    above = heights > 0.1 * np.ptp(heights)
    return np.flatnonzero(above | parts.paths[:, above[parts.children]].any(axis=1)).tolist()


def body_size(joints: np.ndarray, skeleton: Skeleton) -> float:
    """The mean distance along the bones from the centre to an extremity: about 1 m in an adult.

    Without bones, twice the joints' spread stands in; for a single joint, twice its track's.
    """
    if skeleton.bones:
        lengths = _norms(bone_vectors(joints, skeleton))
        lengths.sort(axis=0)
        # The median, so that a few badly tracked frames do not resize the whole clip.
        return float(anatomy(skeleton).reach @ lengths[len(lengths) // 2])
    axis = 1 if len(skeleton.joints) > 1 else 0
    offsets = joints - joints.take([0], axis=axis)
    return 2 * float(np.sqrt(offsets.var(axis=axis).sum(axis=-1).mean()))


def with_standard_limbs(joints: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """Give each bone its length in a standard body of size 1, keeping its direction."""
    parts = anatomy(skeleton)
    bones = bone_vectors(joints, skeleton)
    lengths = _norms(bones)
    stretch = parts.proportions / np.where(lengths > 0, lengths, np.inf)
    roots = joints - parts.paths @ bones
    return roots + parts.paths @ (bones * stretch[..., None])


def facing_the_camera(joints: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """Turn the whole clip about the vertical so that, on average, the body's left lies along +x."""
    first, second = skeleton.level_axes
    across = anatomy(skeleton).across @ joints.sum(axis=0)
    angle = np.arctan2(across[second], across[first])
    turned = joints.copy()
    turned[..., first] = np.cos(angle) * joints[..., first] + np.sin(angle) * joints[..., second]
    turned[..., second] = np.cos(angle) * joints[..., second] - np.sin(angle) * joints[..., first]
    return turned


def mirror(sequence: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """The same motion done with the other side of the body, in the shape it was given."""
    if not skeleton.pairs:
        raise InputError(f"mirroring needs left and right `pairs` in the layout {skeleton.name!r}")
    order = np.arange(len(skeleton.joints))
    for left, right in map(skeleton.indices, skeleton.pairs):
        order[left], order[right] = right, left
    joints = sequence.reshape(len(sequence), -1, skeleton.dimensions).take(order, axis=1)
    joints[..., skeleton.level_axes[0]] *= -1
    return joints.reshape(sequence.shape)


def _norms(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt((vectors * vectors) @ np.ones(vectors.shape[-1]))
