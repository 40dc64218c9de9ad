"""The tensor descriptors as their formulas read, in NumPy and TensorLy, on full tensors.

Only a descriptor's settings and its prepared frames come from the package.
"""

from itertools import combinations_with_replacement, permutations

import numpy as np
import tensorly
from scipy.interpolate import make_interp_spline
from tensorly.decomposition import tucker

from dasksice.features.timing import resampled
from dasksice.numerics.pivots import pivot_positions
from dasksice.numerics.power_normalisation import CORE_FLOOR, EIGENVALUE_FLOOR


def phi(values, count, sigma, span=(-1, 1)):
    """Equations 19 and 20."""
    exponents = ((values[..., None] - pivot_positions(count, sigma, span)) / sigma) ** 2
    responses = np.exp(exponents.min(axis=-1, keepdims=True) - exponents)
    return responses / np.linalg.norm(responses, axis=-1, keepdims=True)


def mean_outer_power(vectors, order):
    return tensorly.cp_to_tensor((None, [vectors.T] * order)) / len(vectors)


def signed_power(values, power, floor=CORE_FLOOR):
    sizes = np.abs(values)
    least = floor * sizes.max(axis=-1, keepdims=True) + 1e-300
    return values * np.maximum(sizes, least) ** (power - 1)


def entry_power(tensor, power):
    return signed_power(tensor.ravel(), power).reshape(tensor.shape)


def slice_power(tensor, power):
    values, vectors = np.linalg.eigh(tensor)
    powers = signed_power(values, power, EIGENVALUE_FLOOR)
    return (vectors * powers[..., None, :]) @ vectors.swapaxes(-1, -2)


def hosvd(tensor):
    """Equation 14: a full-rank Tucker decomposition, left at its SVD start."""
    return tucker(tensor, rank=list(tensor.shape), init="svd", n_iter_max=0)


def hosvd_power(tensor, power):
    """Equations 14 to 16."""
    core, factors = hosvd(tensor)
    return tensorly.tucker_to_tensor((entry_power(core, power), factors))


def symmetrised(tensor):
    return np.mean([tensor.transpose(axes) for axes in permutations(range(tensor.ndim))], axis=0)


def sck(settings, sequence, schema):
    tracks = _tracks(settings, settings.prepare.apply(sequence, schema), schema)
    if settings.velocity:
        velocities = settings.velocity * _standardised(np.gradient(tracks, axis=1))
        tracks = np.concatenate([tracks, velocities], axis=-1)
    tensors = [mean_outer_power(_frame_vectors(settings, track), 3) for track in tracks]
    return _unit([symmetrised(slice_power(tensor, settings.power)) for tensor in tensors])


def dck(settings, sequence, schema):
    frames = resampled(settings.prepare.apply(sequence, schema), settings.samples)
    tracks, when = _tracks(settings, frames, schema), _time(settings, len(frames))
    times = np.linspace(0, 1, len(frames))
    closeness = np.exp(-((times[:, None] - times) ** 2) / (2 * settings.lag_sigma**2))
    earlier, later = np.triu_indices(settings.time_pivots, 1)
    tensors = []
    for first, second in combinations_with_replacement(range(len(tracks)), 2):
        moves = phi(tracks[first][:, None] - tracks[second], settings.pivots, settings.sigma)
        moves = closeness[..., None] * moves.reshape(len(frames), len(frames), -1)
        tensor = np.einsum("stk,sa,tb->kab", moves, when, when, optimize=True)
        tensor = entry_power(hosvd_power(tensor, settings.power), settings.entry_power)
        tensors.append(tensor[:, earlier, later] if first == second else tensor)
    return _unit(tensors)


def tosst(descriptor, sequence, schema, fitted):
    settings = descriptor.for_data(schema)
    frames = settings.prepare.apply(sequence, schema)
    scores = (frames - fitted["offset"]) @ fitted["projection"] / settings.reach
    tensor = mean_outer_power(_frame_vectors(settings, scores), settings.order)
    return _unit([entry_power(hosvd_power(tensor, settings.power), settings.entry_power)])


def _tracks(settings, frames, schema):
    if settings.pace:
        steps = np.linalg.norm(frames[1:] - frames[:-1], axis=1)
        clock, travel = np.linspace(0, 1, len(frames)), np.append(0, steps.cumsum()) / steps.sum()
        times = settings.pace * travel + (1 - settings.pace) * clock
        frames = make_interp_spline(times, frames, k=1)(clock)
    joints = frames.reshape(len(frames), -1, schema.skeleton.dimensions)
    tracks = joints.swapaxes(0, 1) / settings.reach
    if settings.swing:
        posture = tracks.mean(axis=1, keepdims=True)
        tracks = posture + settings.swing * _standardised(tracks - posture)
    return tracks


def _standardised(vectors):
    return vectors / np.sqrt(np.mean(np.sum(vectors**2, axis=-1)))


def _time(settings, frames):
    return phi(np.linspace(0, 1, frames), settings.time_pivots, settings.time_sigma, (0, 1))


def _frame_vectors(settings, values):
    frames, channels = values.shape
    where = phi(values, settings.pivots, settings.sigma).reshape(frames, -1) / np.sqrt(channels)
    share = settings.time_weight
    return np.hstack([np.sqrt(1 - share) * where, np.sqrt(share) * _time(settings, frames)])


def _unit(tensors):
    entries = np.concatenate([tensor.ravel() for tensor in tensors])
    return entries / np.linalg.norm(entries)
