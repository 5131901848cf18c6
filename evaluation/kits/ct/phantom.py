"""A random slice through a breast, in 1/cm."""

import math

import numpy as np
from scipy import fft, ndimage

from .scanner import FIELD, SIZE

ADIPOSE = 0.194
FIBROGLANDULAR = 0.233  # and skin
SPECKS = (0.333, 0.733)
RADIUS = 8.0  # cm
SKIN = 0.15  # cm
SMOOTHING = 1 / (8 * math.log(2)) ** 0.5  # sigma, in pixels, of a Gaussian one pixel wide at half its height


def breast(rng: np.random.Generator, size: int = SIZE) -> np.ndarray:
    return ndimage.gaussian_filter(tissues(rng, size), SMOOTHING)


def tissues(rng: np.random.Generator, size: int = SIZE) -> np.ndarray:
    axis = (np.arange(size) - (size - 1) / 2) * FIELD / size
    radius = np.sqrt(axis**2 + axis[:, None] ** 2)
    inner = radius <= RADIUS - SKIN

    # Glands are where power-law noise is highest. They thin out towards the skin, under which lies fat.
    density = _power_law_noise(rng, size) - 3 * (radius / RADIUS) ** 6
    glands = inner & (density > np.quantile(density[inner], 1 - rng.uniform(0.25, 0.4)))

    image = np.zeros((size, size), np.float32)
    image[radius <= RADIUS] = FIBROGLANDULAR
    image[inner & ~glands] = ADIPOSE
    specks = rng.choice(np.flatnonzero(glands), rng.integers(10, 25, endpoint=True), replace=False)
    image.flat[specks] = rng.uniform(*SPECKS, len(specks))
    return image


def _power_law_noise(rng: np.random.Generator, size: int) -> np.ndarray:
    """Unit-variance noise whose power falls with the cube of frequency, as in images of real breasts."""
    squared_cycles = (fft.rfftfreq(size) ** 2 + fft.fftfreq(size)[:, None] ** 2) * size**2
    # Level below six cycles across the field, or one blob would fill half of the breast.
    amplitude = (squared_cycles.astype(np.float32) + 6**2) ** -0.75
    noise = fft.irfft2(fft.rfft2(rng.standard_normal((size, size), np.float32)) * amplitude, (size, size))
    return noise / noise.std()
