"""What can be said of the square patches round a grid of points: gradients and colour."""

from functools import cache
from types import ModuleType

import numpy as np

from dasksice.errors import require

SIFT_LENGTH = 128
MOMENTS_LENGTH = 8
# OpenCV's descriptor has four cells a side, each 1.5 keypoint sizes wide.
_KEYPOINTS_A_PATCH = 6
_BLUR_REACH = 8


@cache
def _opencv() -> ModuleType:
    opencv = require("cv2", "images")
    # Dask supplies the parallelism, and threadpoolctl cannot see OpenCV's own pool.
    opencv.setNumThreads(1)
    return opencv


def patch_reach(size: int) -> int:
    """How far from a patch's centre a pixel can be and still affect its features."""
    return size * 5 // 8 + _BLUR_REACH + 2


def root_sift(planes: np.ndarray, rows: slice, columns: slice, size: int) -> np.ndarray:
    """(points, 128 a plane) upright RootSIFT of planes in 0..1; zeros where a patch is flat."""
    opencv = _opencv()
    height, width = planes.shape[1:]
    keypoints = [
        opencv.KeyPoint(x, y, size / _KEYPOINTS_A_PATCH, 0)
        for y in range(height)[rows]
        for x in range(width)[columns]
    ]
    sift = opencv.SIFT_create()
    histograms = np.empty((len(keypoints), len(planes), SIFT_LENGTH), np.float32)
    for number, plane in enumerate(planes):
        histograms[:, number] = sift.compute(opencv.convertScaleAbs(plane, alpha=255), keypoints)[1]
    histograms /= np.maximum(np.einsum("ijk->ij", histograms), 1)[..., None]
    return np.sqrt(histograms, out=histograms).reshape(len(keypoints), -1)


def colour_moments(planes: np.ndarray, rows: slice, columns: slice, size: int) -> np.ndarray:
    """(points, 8 a plane): the mean and the standard deviation in each quarter of a patch."""
    opencv = _opencv()
    half = size // 2
    moments = []
    for plane in planes:
        padded = np.pad(plane, half, "symmetric")
        totals = np.array(opencv.integral2(padded, sdepth=opencv.CV_64F))
        height, width = plane.shape
        corners = np.array(
            [
                [
                    totals[:, y : y + height, x : x + width][:, rows, columns]
                    for x in (0, half, 2 * half)
                ]
                for y in (0, half, 2 * half)
            ]
        )
        quarters = np.diff(np.diff(corners, axis=0), axis=1).reshape(4, 2, -1) / half**2
        means, squares = quarters.swapaxes(0, 1)
        moments += [means, np.sqrt(np.maximum(squares - means**2, 0))]
    return np.concatenate(moments, dtype=np.float32).T
