"""Shapes, as signed distances from their edge: negative inside.

A point is the complex number x + iy, in mm from the center of the top-left pixel, with y pointing down.
Multiplying by exp(it) turns it by t.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ...metrics.biometry import Ellipse

Shape = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Oval:
    center: complex
    a: float  # the semi-axis that points along `angle`
    b: float
    angle: float = 0.0

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """The distance to first order: close near the edge, and right in sign everywhere."""
        local = (points - complex(self.center)) * complex(np.exp(-1j * self.angle))
        a2 = float(self.a) ** 2
        b2 = float(self.b) ** 2
        u = local.real**2 / a2 + 1e-9
        v = local.imag**2 / b2
        radius = np.sqrt(u + v)
        return radius * (radius - 1) / np.sqrt(u / a2 + v / b2)

    def ellipse(self) -> Ellipse:
        """As the scoring code knows it, which can fill and measure it."""
        return Ellipse(self.center.real, self.center.imag, self.a, self.b, self.angle)

    def at(self, point: complex) -> complex:
        """A point given in the oval's own frame, where it is the unit circle."""
        return complex(
            self.center + complex(point.real * self.a, point.imag * self.b) * np.exp(1j * self.angle)
        )

    def part(self, center: complex, a: float, b: float, angle: float = 0) -> "Oval":
        """A smaller oval, placed and sized in this one's frame."""
        return Oval(self.at(center), a * self.a, b * self.b, self.angle + angle)


def rod(start: complex, end: complex, radius: float) -> Shape:
    """Everything within `radius` of a line segment."""
    axis = complex(end - start)
    start = complex(start)

    def distance(points: np.ndarray) -> np.ndarray:
        along = np.clip(((points - start) / axis).real, 0, 1)
        return np.abs(points - start - along * axis) - float(radius)

    return distance


def blend(first: Shape, second: Shape, fillet: float) -> Shape:
    """The union of two shapes, rounded where they meet."""

    def distance(points: np.ndarray) -> np.ndarray:
        one = first(points)
        other = second(points)
        return np.minimum(one, other) - np.maximum(fillet - np.abs(one - other), 0) ** 2 / (4 * fillet)

    return distance


def pixel_centers(shape: tuple[int, ...], pixel_mm: float) -> np.ndarray:
    rows, columns = (np.arange(count, dtype=np.float32) * float(pixel_mm) for count in shape)
    return columns + 1j * rows[:, None]


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], cells: tuple[int, int]) -> np.ndarray:
    """Noise of about unit variance, with so many independent values down and across."""
    coarse = Image.fromarray(rng.standard_normal(cells, np.float32))
    return np.asarray(coarse.resize((shape[1], shape[0]), Image.Resampling.BICUBIC))
