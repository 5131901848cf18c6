"""Simulated raters. Each has a habit, the same in every case, and an unsteady hand.

The errors are sized so that a rater's two heads overlap at a Dice of about 98, as in Rueda and colleagues'
study.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...metrics.biometry import measure_ellipse, measure_mask
from .probe import SHAPE
from .shapes import Oval, Shape, pixel_centers, smooth_noise

REPEATS = 2


@dataclass(frozen=True)
class Rater:
    name: str
    habit: float  # how far outside the true edge they draw, in pixels
    tremor: float  # the SD of their error, in pixels

    def rate(
        self, outline: Shape, pixel_mm: float, doubt: float, names: Sequence[str], rng: np.random.Generator
    ) -> tuple[np.ndarray, dict[str, float]]:
        """A mask and its measurements. Ovals are drawn with an ellipse tool, and all else freehand."""
        habit = self.habit * pixel_mm
        error = self.tremor * doubt * pixel_mm
        spacing = (pixel_mm, pixel_mm)
        if isinstance(outline, Oval):
            ellipse = _with_tool(outline, habit, error, rng).ellipse()
            return ellipse.mask(SHAPE, spacing), measure_ellipse(ellipse, names, true_perimeter=False)
        mask = _freehand(outline, pixel_mm, habit, error, rng)
        lengths = measure_mask(mask, spacing, names, true_perimeter=False)
        # Calipers are placed apart from the outline, on ends that are hard to make out.
        return mask, {name: mm + rng.normal(0, 2.5 * error) for name, mm in lengths.items()}


RATERS = (
    Rater("simulated-1", habit=0.2, tremor=1.6),
    Rater("simulated-2", habit=-0.7, tremor=1.7),
    Rater("simulated-3", habit=0.9, tremor=2.0),
)


def _with_tool(oval: Oval, habit: float, error: float, rng: np.random.Generator) -> Oval:
    # The ends of the long axis lie where the beam only grazes the edge, so they are the least certain.
    x, y, a, b, turn = rng.normal(0, error, 5) * (1.2, 0.8, 1.5, 0.8, 3)
    return Oval(
        oval.center + complex(x, y), oval.a + habit + a, oval.b + habit + b, oval.angle + turn / oval.a
    )


def _freehand(
    outline: Shape, pixel_mm: float, habit: float, error: float, rng: np.random.Generator
) -> np.ndarray:
    points = pixel_centers(SHAPE, pixel_mm)
    # Only pixels near the shape are worth the arithmetic.
    rows, columns = np.nonzero(outline(points[::8, ::8]) < 24 * pixel_mm)
    near = np.s_[8 * rows.min() : 8 * rows.max() + 1, 8 * columns.min() : 8 * columns.max() + 1]
    points = points[near]
    mask = np.zeros(SHAPE, bool)
    wobble = smooth_noise(rng, points.shape, (5, 12))
    mask[near] = outline(points + complex(rng.normal(0, error))) <= habit + error * wobble
    return mask
