"""How a curved-array probe turns tissue into a B-mode image.

Tissue is painted along the probe's beams as an echo level and an attenuation. Random scatterers of that
level, blurred by the pulse and the beam's width, interfere to give speckle. Whatever attenuates casts a
shadow down its beam. The echoes are then log-compressed and resampled onto pixels.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from .shapes import pixel_centers, smooth_noise

SHAPE = ROWS, COLUMNS = 546, 756
SAMPLES = 384
BEAMS = 288
APEX = complex((COLUMNS - 1) / 2, -250)  # where the beams meet, in pixels
NEAR = 262  # pixels from the apex
FAR = 850  # likewise
HALF_ANGLE = 0.64
DYNAMIC_RANGE = 56  # dB


@dataclass(frozen=True)
class Quality:
    beam_width: float  # sigma, in beams
    pulse_length: float  # sigma, in samples
    haze: float  # dB
    shadows: int  # cast by things outside the scene, such as the fetus's limbs
    shadow_depth: float  # dB
    doubt: float  # scales the raters' errors


QUALITIES = {
    "high": Quality(beam_width=1.0, pulse_length=0.8, haze=-46, shadows=0, shadow_depth=0, doubt=0.8),
    "medium": Quality(beam_width=1.5, pulse_length=1.0, haze=-39, shadows=1, shadow_depth=11, doubt=1.0),
    "low": Quality(beam_width=2.1, pulse_length=1.3, haze=-33, shadows=2, shadow_depth=18, doubt=1.35),
}


class Scene:
    """Tissue as the beams meet it. Arrays are (samples, beams), and echo levels are in dB below white."""

    def __init__(self, pixel_mm: float, rng: np.random.Generator) -> None:
        self.pixel_mm = pixel_mm
        self.rng = rng
        radius = np.linspace(NEAR, FAR, SAMPLES)[:, None]
        direction = 1j * np.exp(-1j * np.linspace(-HALF_ANGLE, HALF_ANGLE, BEAMS))
        self.points = ((APEX + radius * direction) * pixel_mm).astype(np.complex64)
        self.depth = ((radius - NEAR) * pixel_mm).astype(np.float32)
        self.step = (FAR - NEAR) / (SAMPLES - 1) * pixel_mm
        self.echo = np.zeros((SAMPLES, BEAMS), np.float32)
        self.loss = np.zeros_like(self.echo)  # dB/mm, beyond what the gain control makes up for
        # Sound's speed varies with the tissue, which shifts each echo by a pixel or so.
        self.points += 1.1 * pixel_mm * (self.texture(40, 40) + 1j * self.texture(30, 45))

    def texture(self, down: int, across: int) -> np.ndarray:
        return smooth_noise(self.rng, self.echo.shape, (down, across))

    def paint(
        self, distance: np.ndarray, echo: float | np.ndarray, loss: float = 0, edge: float = 0.6
    ) -> None:
        """Fill a shape, fading in over `edge` mm."""
        cover = np.clip(0.5 - distance / edge, 0, 1)
        self.echo += cover * (echo - self.echo)
        self.loss += cover * (loss - self.loss)

    def facing(self, distance: np.ndarray) -> np.ndarray:
        """1 where a shape's edge faces the beam and mirrors it back, 0 where the beam only grazes it."""
        return np.minimum(np.abs(np.gradient(distance, self.step, axis=0)), 1)

    def image(self, quality: Quality, rng: np.random.Generator) -> np.ndarray:
        """The 8-bit picture on the scanner's screen."""
        shadow = ndimage.gaussian_filter1d(np.cumsum(self.loss, axis=0) * self.step, 2, axis=1)
        for _ in range(quality.shadows):
            across = (np.arange(BEAMS) / BEAMS - rng.uniform(0.2, 0.8)) / rng.uniform(0.04, 0.09)
            down = np.clip((np.arange(SAMPLES)[:, None] / SAMPLES - rng.uniform(0, 0.3)) * 8, 0, 1)
            shadow += quality.shadow_depth * down * np.exp(-(across**4))
        # Haze is reverberation in the mother's abdominal wall, so it fades with depth.
        haze = (
            quality.haze + 2.5 * smooth_noise(rng, shadow.shape, (14, 7)) - 10 * self.depth / self.depth.max()
        )
        echo = self.echo + 1.8 * smooth_noise(rng, shadow.shape, (96, 44))  # no tissue is uniform
        amplitude = np.sqrt(np.exp((echo - shadow) * _NEPER) + np.exp(haze * _NEPER))

        # Two looks, each with a real and an imaginary part, are averaged, as in a scanner's compounding.
        scatterers = amplitude * rng.standard_normal((4, SAMPLES, BEAMS), np.float32)
        blur = quality.pulse_length, quality.beam_width
        power = (ndimage.gaussian_filter(scatterers, blur, axes=(1, 2), truncate=3) ** 2).mean(axis=0)
        level = np.log(power * (4 * np.pi * blur[0] * blur[1])) / _NEPER + rng.uniform(-2, 2)
        gray = 255 * np.clip(1 + level / DYNAMIC_RANGE, 0, 1) ** 1.6
        screen = Image.fromarray(ndimage.map_coordinates(gray, _scan_conversion(), np.uint8, order=1))
        ImageDraw.Draw(screen).text((12, 10), "SIMULATED", fill=150, font_size=16)
        return np.asarray(screen)


_NEPER = float(np.log(10) / 10)  # from dB to the natural logarithm of power


@cache
def _scan_conversion() -> np.ndarray:
    """The sample and the beam at each pixel."""
    offset = pixel_centers(SHAPE, 1) - APEX
    sample = (np.abs(offset) - NEAR) / (FAR - NEAR) * (SAMPLES - 1)
    beam = (np.arctan2(offset.real, offset.imag) / HALF_ANGLE + 1) / 2 * (BEAMS - 1)
    return np.stack([sample, beam])
