"""Simulated raters. Each has a habit, the same in every case, and an unsteady hand.

The errors are sized so that a rater's two heads overlap at a Dice of about 98, as in Rueda and colleagues'
study.
"""

from dataclasses import dataclass

import numpy as np

from .probe import SHAPE
from .shapes import Oval, Shape, pixel_centers, smooth_noise

REPEATS = 2


@dataclass(frozen=True)
class Rater:
    name: str
    habit: float  # how far outside the true edge they draw, in pixels
    tremor: float  # the SD of their error, in pixels


RATERS = (
    Rater("simulated-1", habit=0.2, tremor=1.6),
    Rater("simulated-2", habit=-0.7, tremor=1.7),
    Rater("simulated-3", habit=0.9, tremor=2.0),
)


def delineate(
    outline: Shape, pixel_mm: float, rater: Rater, doubt: float, rng: np.random.Generator
) -> np.ndarray:
    """One attempt at an outline, as a mask. Ovals are drawn with an ellipse tool, and all else freehand."""
    points = pixel_centers(SHAPE, pixel_mm)
    habit, error = rater.habit * pixel_mm, rater.tremor * doubt * pixel_mm
    # Only pixels near the shape are worth the arithmetic.
    rows, columns = np.nonzero(outline(points[::8, ::8]) < 24 * pixel_mm)
    near = np.s_[8 * rows.min() : 8 * rows.max() + 1, 8 * columns.min() : 8 * columns.max() + 1]

    if isinstance(outline, Oval):
        # The ends of the long axis lie where the beam only grazes the edge, so they are the least certain.
        x, y, a, b, turn = rng.normal(0, error, 5) * (1.2, 0.8, 1.5, 0.8, 3)
        center, angle = outline.center + complex(x, y), outline.angle + turn / outline.a
        distance = Oval(center, outline.a + habit + a, outline.b + habit + b, angle)(points[near])
    else:
        wobble = smooth_noise(rng, SHAPE, (14, 18))[near]
        distance = outline(points[near] + complex(rng.normal(0, error))) - habit - error * wobble
    mask = np.zeros(SHAPE, bool)
    mask[near] = distance <= 0
    return mask
