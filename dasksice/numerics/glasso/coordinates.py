"""One column's lasso by coordinate descent, which wins on large, well-conditioned supports."""

from dasksice.numerics.glasso.block import Block, append, multiply
from dasksice.numerics.jit import jit
from dasksice.numerics.simd import above, lanes, load, magnitude, store


@jit
def solve_by_coordinates(block: Block, j: int, tolerance: float) -> bool:
    """Set `coefficients[j]` and `fitted`; or give up on reaching the cost of a direct solve."""
    size, members, fitted, step = block.size, block.members, block.fitted, lanes(block.dual)
    covariances, coefficients = block.covariance[j], block.coefficients[j]
    multiply(block, coefficients, fitted)
    passes = count = 0
    while passes <= 5 + count * count // (size + 600):
        count = 0
        for i in range(0, size, step):
            distance = magnitude(load(covariances, i) - load(fitted, i))
            used = above(magnitude(load(coefficients, i)), 0)
            count = append(members, count, i, used | above(distance, load(block.limits, i)))
        largest = 0.0
        for a in range(count):
            k = members[a]
            pull = covariances[k] + coefficients[k] - fitted[k]
            radius = block.radii[j] * block.radii[k]
            value = pull - min(max(pull, -radius), radius)
            move = value - coefficients[k]
            coefficients[k] = value
            largest = max(largest, abs(move) * block.roots[k])
            duals = block.dual[k]
            for i in range(0, size, step):
                store(fitted, i, load(fitted, i) + move * load(duals, i))
        if largest * block.roots[j] <= tolerance:
            return True
        passes += 1
    return False
