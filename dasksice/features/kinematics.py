"""Joint positions from joint rotations."""

import numpy as np

from dasksice.numerics.jit import jit


@jit
def forward_kinematics(
    rotations: np.ndarray, offsets: np.ndarray, order: np.ndarray, parents: np.ndarray
) -> np.ndarray:
    """Float32 (frames, joints, 3) positions of a tree of rigid bones.

    `rotations[frame, joint]` turns the bone that ends at the joint, and all beyond it, about that
    vector by `2 arctan(length / 2)`: nearly its length in radians, with no trigonometry. `order`
    lists parents before their children; a root's parent is -1 and its offset is its position.
    """
    frames, joints, _ = rotations.shape
    positions = np.empty((frames, joints, 3), np.float32)
    turns = np.empty((joints, 4))  # quaternions, of any length
    for frame in range(frames):
        for joint in order:
            parent, vector, bone = parents[joint], rotations[frame, joint], offsets[joint]
            w, x, y, z = 2.0, vector[0], vector[1], vector[2]
            a, b, c = bone[0], bone[1], bone[2]
            if parent >= 0:
                p, q, r, s = turns[parent, 0], turns[parent, 1], turns[parent, 2], turns[parent, 3]
                w, x, y, z = (
                    p * w - q * x - r * y - s * z,
                    p * x + q * w + r * z - s * y,
                    p * y - q * z + r * w + s * x,
                    p * z + q * y - r * x + s * w,
                )
                scale = 2 / (w * w + x * x + y * y + z * z)
                i, j, k = scale * (y * c - z * b), scale * (z * a - x * c), scale * (x * b - y * a)
                start = positions[frame, parent]
                a += start[0] + w * i + y * k - z * j
                b += start[1] + w * j + z * i - x * k
                c += start[2] + w * k + x * j - y * i
            turns[joint, 0], turns[joint, 1], turns[joint, 2], turns[joint, 3] = w, x, y, z
            end = positions[frame, joint]
            end[0], end[1], end[2] = a, b, c
    return positions
