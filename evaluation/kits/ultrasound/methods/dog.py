"""An ellipse by a difference of Gaussians revolved along it, after Foi, Maggioni, Pepe and Tohka (2012).

The model of the skull is a bright ridge between two dark troughs, laid along an ellipse. Its product with the
image equals the sum, along that ellipse, of the image filtered by the difference of Gaussians, which is far
cheaper. Nelder-Mead maximizes it from several starts, first with a wide ridge and then with narrower ones.
"""

import numpy as np
from scipy import optimize

from ..shapes import Oval
from . import rings

WIDTHS = (4, 2.5, 1.5)  # of the ridge, in pixels of the small copy
FLATTEST = 0.6  # minor over major axis; a normal head has 0.75 to 0.85


def segment(image: np.ndarray, pixel_mm: float, starts: int = 32, outer: bool = True) -> np.ndarray:
    small = rings.normalize(rings.shrink(image))
    levels = [rings.ridges(small, width) for width in WIDTHS]

    # An ellipse is (x, y, radius, stretch along the axes, stretch along the diagonals), all in pixels.
    height, width = small.shape
    low = np.array([0.25 * width, 0.25 * height, 0.12 * height, -0.15, -0.15])
    high = np.array([0.75 * width, 0.75 * height, 0.55 * height, 0.15, 0.15])
    guesses = np.random.default_rng(0).uniform(low, high, (500 * starts, 5))
    guesses[:, 3:] *= guesses[:, 2:3]
    ellipses = guesses[np.argsort(cost(guesses, levels[0]))[:starts]]

    for level, step in zip(levels, WIDTHS, strict=True):
        fits = sorted((_refine(ellipse, level, step) for ellipse in ellipses), key=lambda fit: fit.fun)
        ellipses = np.array([fit.x for fit in fits[: max(len(fits) // 2, 1)]])

    x, y, radius, *stretches = ellipses[0]
    stretch = complex(*stretches)
    ring = Oval(complex(x, y), radius + abs(stretch), radius - abs(stretch), np.angle(stretch) / 2)
    return rings.full_size_mask(rings.outer_edge(small, ring) if outer else ring, image.shape)


def cost(ellipses: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    """Minus the correlation of the image with each ellipse's model, scaled to unit energy."""
    x, y, radius, along, diagonal = ellipses.T[..., None]
    stretch = along + 1j * diagonal
    points = x + 1j * y + radius * rings.TURN + stretch * rings.TURN.conj()
    plausible = np.abs(stretch) < radius * (1 - FLATTEST) / (1 + FLATTEST)
    return -(rings.sample(ridges, points) * (plausible * np.sqrt(np.abs(radius)))).mean(axis=-1)


def _refine(ellipse: np.ndarray, ridges: np.ndarray, step: float) -> optimize.OptimizeResult:
    simplex = np.vstack([ellipse, ellipse + step * np.eye(5)])
    options = {"initial_simplex": simplex, "xatol": step / 10, "fatol": np.inf}
    return optimize.minimize(cost, ellipse, (ridges,), method="Nelder-Mead", options=options)
