"""Small synthetic pictures, whose class is the direction of their grain."""

import numpy as np
from scipy.ndimage import gaussian_filter

from dasksice.features.schema import Schema

GREY = Schema(kind="image", channels=("grey",))
COLOUR = Schema(kind="image", channels=("red", "green", "blue"))
GRAINS = [(0.5, 2.5), (2.5, 0.5), (1.2, 1.2)]


def picture(seed, shape=(40, 48), channels=3):
    """The class is `seed % 3`."""
    noise = np.random.default_rng(seed).standard_normal((*shape, channels))
    grain = gaussian_filter(noise, (*GRAINS[seed % 3], 0))
    return np.clip(128 + 200 * grain, 0, 255).astype(np.uint8)
