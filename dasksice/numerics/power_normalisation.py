"""Eigenvalue power normalisation (ePN): even out how often each pattern occurred in a tensor.

Koniusz, "Beyond Covariance: Higher-order Tensor Descriptors", 2016, equations 14 to 17.
A power below 1 magnifies rounding errors near zero, so all of this runs in float64, and below a
floor relative to the largest value the power gives way to a straight line through zero.
"""

from math import prod

import numpy as np

from dasksice.numerics.outer_powers import (
    pack,
    packed_indices,
    packed_length,
    packing_weights,
    unpack,
)
from dasksice.numerics.small_eigh import eigenvectors, map_eigenvalues

EIGENVALUE_FLOOR = 1e-9
# Factors come from Gram matrices, which resolve only half as many digits.
CORE_FLOOR = 1e-6
# Up to this dimension, turning a whole tensor costs less than looping over its slices.
_TURNED_WHOLE = 44


def signed_power(values: np.ndarray, power: float, floor: float = CORE_FLOOR) -> np.ndarray:
    """sgn(x) |x|^power, and linear below `floor` times the largest |x| along the last axis."""
    if power == 1:
        return values
    sizes = np.abs(values)
    least = np.maximum(floor * sizes.max(axis=-1, keepdims=True), np.finfo(np.float64).tiny)
    return values * np.maximum(sizes, least, out=sizes) ** (power - 1)


def slice_power(tensors: np.ndarray, power: float) -> np.ndarray:
    """Raise each symmetric matrix in the last two axes to a power."""
    slices = tensors.reshape(-1, *tensors.shape[-2:])
    powers = map_eigenvalues(slices, lambda values: signed_power(values, power, EIGENVALUE_FLOOR))
    return powers.reshape(tensors.shape)


def hosvd_power(tensors: np.ndarray, order: int, power: float) -> np.ndarray:
    """Raise the HOSVD core (E) of the last `order` axes to a power (gamma), and reassemble."""
    stack = tensors.reshape(-1, *tensors.shape[-order:]).astype(np.float64, copy=False)
    factors = [_factor(np.moveaxis(stack, mode, 1)) for mode in range(1, order + 1)]
    core = _in_bases(stack, factors)
    core = signed_power(core.reshape(len(core), -1), power).reshape(core.shape)
    return _in_bases(core, [factor.swapaxes(1, 2) for factor in factors]).reshape(tensors.shape)


def packed_hosvd_power(packed: np.ndarray, dimension: int, order: int, power: float) -> np.ndarray:
    """`hosvd_power` from and to packed symmetric tensors, whose modes share one factor."""
    stack = unpack(packed.reshape(-1, packed.shape[-1]), dimension, order)
    factor = _factor(stack)
    core = packed_entry_power(_packed_in_basis(stack, factor), dimension, order, power)
    restored = _packed_in_basis(unpack(core, dimension, order), factor.swapaxes(1, 2))
    return restored.reshape(packed.shape)


def packed_entry_power(packed: np.ndarray, dimension: int, order: int, power: float) -> np.ndarray:
    """`signed_power` (gamma*) of the entries that packed tensors stand for."""
    weights = packing_weights(dimension, order)
    return signed_power(packed / weights, power) * weights


def _factor(stack: np.ndarray) -> np.ndarray:
    """The singular vectors, as rows, of the unfoldings along axis 1."""
    unfolded = stack.reshape(*stack.shape[:2], -1)
    return eigenvectors(unfolded @ unfolded.swapaxes(1, 2))


def _in_bases(stack: np.ndarray, factors: list[np.ndarray]) -> np.ndarray:
    """Multiply each mode by its factor. Each product moves its mode last, so none is copied."""
    shape = stack.shape
    for factor in factors:
        unfolded = stack.reshape(len(stack), factor.shape[-1], prod(shape[1:]) // factor.shape[-1])
        stack = unfolded.swapaxes(1, 2) @ factor.swapaxes(1, 2)
    return stack.reshape(shape)


def _packed_in_basis(stack: np.ndarray, factor: np.ndarray) -> np.ndarray:
    """Multiply every mode of symmetric tensors by one factor, and pack the results."""
    order, dimension = stack.ndim - 1, stack.shape[-1]
    if order != 3 or dimension <= _TURNED_WHOLE:
        return pack(_in_bases(stack, [factor] * order), order)
    slices = (factor @ stack.reshape(len(stack), dimension, -1)).reshape(stack.shape)
    entries = []
    for last in range(dimension):
        # Only the entries with i <= j <= last are kept, which nearly halves the work.
        rows = factor[:, : last + 1]
        first, second = packed_indices(dimension, 2)[:, : packed_length(last + 1, 2)]
        entries.append((rows @ slices[:, last] @ rows.swapaxes(1, 2))[:, second, first])
    return np.hstack(entries) * packing_weights(dimension, 3)
