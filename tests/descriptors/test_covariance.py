import numpy as np
import pytest
from pyriemann.geometry.base import logm
from pyriemann.geometry.distance import distance_logeuclid
from scipy.spatial.distance import pdist
from series import described, distances, sensors, walks
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel

from dasksice.descriptors.covariance import Covariance, InverseCovariance
from dasksice.descriptors.kernel_matrix import KernelMatrix
from dasksice.numerics.spd import vectorise

SCHEMA = sensors(8)
PLAIN = {"features": ["values"], "scale": "shared"}


def regularised(walk, ridge):
    covariance = np.cov(walk.T)
    return covariance / np.diag(covariance).mean() + ridge * np.eye(8)


@pytest.mark.parametrize("frames", [4, 8, 40])
def test_logarithms_and_distances_agree_with_pyriemann(frames):
    clips, ridges = walks(3, 8, frames), [1, 1e-3, 1e-7]
    matrices = np.array([regularised(clip, ridge) for clip in clips for ridge in ridges])
    vectors = described(Covariance(ridges=ridges, **PLAIN), clips, SCHEMA)
    np.testing.assert_allclose(vectors.reshape(9, -1), vectorise(logm(matrices)), atol=1e-5)
    expected = [[distance_logeuclid(one, other) for one in matrices] for other in matrices]
    np.testing.assert_allclose(np.sqrt(distances(vectors)), expected, atol=1e-5)


def test_the_inverse_is_another_matrix_with_the_same_kernel():
    clips = walks(4, 8)
    direct, inverse = (
        described(kind(ridges=[0.5, 0.01], **PLAIN), clips, SCHEMA)
        for kind in (Covariance, InverseCovariance)
    )
    expected = vectorise(logm(np.linalg.inv(regularised(clips[0], 0.01))))
    np.testing.assert_allclose(inverse[0, 1], expected, atol=1e-5)
    np.testing.assert_allclose(distances(inverse), distances(direct), rtol=1e-6)


@pytest.mark.parametrize("function", ["rbf", "polynomial"])
def test_kernel_matrices_agree_with_scikit_learn(function):
    (walk,) = walks(1, 8)
    series = (walk - walk.mean(axis=0)).T
    cosines = cosine_similarity(series)
    kernel = {
        "rbf": rbf_kernel(series, gamma=0.5 / (2.6 * pdist(series).mean()) ** 2),
        "polynomial": cosines * (1 + cosines) ** 3 / 8,
    }[function]
    found = described(KernelMatrix(function=function, ridges=[1e-3], **PLAIN), [walk], SCHEMA)
    np.testing.assert_allclose(found[0, 0], vectorise(logm(kernel + 1e-3 * np.eye(8))), atol=1e-5)
