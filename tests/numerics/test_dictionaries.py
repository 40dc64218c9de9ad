import numpy as np
import pytest
from scipy.optimize import nnls

from dasksice.numerics.coders import sparse_codes
from dasksice.numerics.dictionaries import cluster_centres, sparse_dictionary, unit_rows
from dasksice.numerics.outer_powers import mean_outer_power, pack, unpack
from dasksice.numerics.tensor_dictionary import slices, tensor_dictionary


def mixtures(random, atoms, count):
    """Each is two of the flattened atoms, and a little noise."""
    weights = np.zeros((count, len(atoms)))
    weights[:, :2] = random.uniform(0.3, 1, (count, 2))
    clean = random.permuted(weights, axis=1) @ atoms
    return (clean + 0.002 * random.standard_normal(clean.shape)).astype("f4")


def expanded(atoms):
    matrices = unpack(atoms.matrices, atoms.vectors.shape[1], 2)
    return np.einsum("kij,kl->klij", matrices, atoms.vectors).reshape(len(matrices), -1)


def assert_falls(objectives):
    assert np.diff(objectives).max() <= 1e-6 * objectives[0]
    assert objectives[-1] < 0.9 * objectives[0]


@pytest.mark.parametrize("seed", range(3))
def test_planted_vector_atoms_are_recovered_as_the_objective_falls(seed):
    random = np.random.default_rng(seed)
    planted = unit_rows(random.standard_normal((8, 20)))
    learned, objectives = sparse_dictionary(mixtures(random, planted, 500), 8, 0.1, 40)
    assert_falls(objectives)
    assert (planted @ learned.T).max(axis=1).min() > 0.99
    assert np.linalg.norm(learned, axis=1).max() < 1 + 1e-6


@pytest.mark.parametrize("seed", range(3))
def test_planted_tensor_atoms_are_recovered_as_the_objective_falls(seed):
    random = np.random.default_rng(seed)
    roots, vectors = random.standard_normal((6, 7, 2)), random.standard_normal((6, 7))
    planted = unit_rows(np.einsum("kir,kjr,kl->klij", roots, roots, vectors).reshape(6, -1))
    tensors = pack(mixtures(random, planted, 200).reshape(-1, 7, 7, 7), 2).astype("f4")
    learned, objectives = tensor_dictionary(tensors, 8, 2, 0.05, 20)
    assert_falls(objectives)
    assert (planted @ expanded(learned).T).max(axis=1).min() > 0.99


@pytest.fixture(scope="module")
def symmetric():
    """Tensors that no few atoms explain, in full, and what is learned from them."""
    packed = mean_outer_power(np.random.default_rng(0).standard_normal((30, 10, 6)), 3)
    tensors = slices(packed, 6).astype("f4")
    return unpack(packed, 6, 3).reshape(30, -1), tensors, *tensor_dictionary(tensors, 40, 2, 0.1, 8)


def test_tensor_atoms_keep_their_constraints_and_the_objective_is_equation_13(symmetric):
    full, tensors, atoms, objectives = symmetric
    eigenvalues = np.linalg.eigvalsh(unpack(atoms.matrices, 6, 2))
    np.testing.assert_allclose(eigenvalues[:, :-2], 0, atol=1e-6)
    assert np.linalg.norm(expanded(atoms), axis=1).max() < 1 + 1e-6
    codes = sparse_codes(atoms.correlations(tensors), atoms.gram(), 0.1)
    direct = np.square(full - codes @ expanded(atoms)).sum() / 2 + 0.1 * codes.sum()
    assert_falls([*objectives, direct / 30])
    assert tensor_dictionary(tensors, 40, 2, 0.1, 9)[1][-1] == pytest.approx(direct / 30, 1e-4)


def test_tensor_codes_agree_with_a_solver_on_expanded_atoms(symmetric):
    full, tensors, atoms, _ = symmetric
    codes = sparse_codes(atoms.correlations(tensors), atoms.gram(), 0)
    expected = [nnls(expanded(atoms).T, tensor)[0] for tensor in full]
    np.testing.assert_allclose(codes, expected, atol=1e-3)


def test_cluster_centres_find_planted_clusters():
    random = np.random.default_rng(0)
    vectors = np.eye(4).repeat(50, axis=0) + 0.02 * random.standard_normal((200, 4))
    centres = cluster_centres(vectors, 4, 10)
    np.testing.assert_allclose(centres[centres.argmax(axis=0)], np.eye(4), atol=0.02)
