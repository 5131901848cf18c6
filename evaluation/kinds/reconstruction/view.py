"""A case's picture: the result, its error, and its worst ROI enlarged."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ...report import pictures
from ...report.numbers import significant
from ...results import Roi
from ...views import View

PANEL = 400  # pixels along the longer side of each of the two large panels
GAP = 10
ABOVE = 30  # room for a panel's title
BELOW = 52  # and for its scale
GRAYS = np.arange(256, dtype=np.uint8)
# Blue below 0, white at 0, red above.
DIVERGING = np.column_stack(
    [
        np.interp(np.arange(256), [0, 127.5, 255], ends)
        for ends in ([33, 255, 178], [102, 255, 24], [172, 255, 43])
    ]
).astype(np.uint8)


class Panel(NamedTuple):
    title: str
    image: Image.Image
    colors: np.ndarray  # from the lowest value to the highest
    scale: str


@dataclass(frozen=True)
class ReconstructionView(View):
    """Images are float64, (rows, columns)."""

    case: str
    truth: np.ndarray
    window: tuple[float, float]  # the values drawn black and white
    unit: str = ""
    result: np.ndarray | None = None  # None without a submission
    roi: Roi | None = None  # this case's worst window, if the task scores one

    def thumbnail(self) -> Image.Image:
        return pictures.fit(pictures.gray(self.truth, *self.window), pictures.THUMBNAIL)

    def draw(self, slice_index: int | None = None) -> Image.Image:
        if self.result is None:
            return pictures.fit(pictures.gray(self.truth, *self.window), pictures.SIZE)
        error = self.result - self.truth
        whole = [self._gray("Result", self.result, PANEL), self._error("Result − truth", error, PANEL)]
        roi = self.roi
        if roi is None:
            return _arranged([whole])

        corners = np.array([roi.column, roi.row, roi.column + roi.size, roi.row + roi.size])
        for panel in whole:
            outline = corners * (panel.image.width / error.shape[1]) + (-2, -2, 2, 2)
            ImageDraw.Draw(panel.image).rectangle(outline.tolist(), outline="#00b050", width=2)
        part = np.s_[roi.row : roi.row + roi.size, roi.column : roi.column + roi.size]
        size = (2 * PANEL - GAP) // 3
        enlarged = [
            self._gray("ROI: truth", self.truth[part], size),
            self._gray("ROI: result", self.result[part], size),
            self._error("ROI: error", error[part], size),
        ]
        return _arranged([whole, enlarged])

    def _gray(self, title: str, values: np.ndarray, size: int) -> Panel:
        low, high = self.window
        image = pictures.fit(pictures.gray(values, low, high), size)
        return Panel(title, image, GRAYS, f"{low:.4g} to {high:.4g} {self.unit}")

    def _error(self, title: str, error: np.ndarray, size: int) -> Panel:
        # A few extreme pixels would leave the rest of the map white.
        magnitudes = np.abs(error)
        limit = float(np.quantile(magnitudes, 0.999, method="higher") or magnitudes.max())
        levels = np.asarray(pictures.gray(error, -limit, limit))
        image = pictures.fit(Image.fromarray(DIVERGING[levels]), size)
        return Panel(title, image, DIVERGING, f"±{significant(limit, 2)} {self.unit}")


def _arranged(rows: list[list[Panel]]) -> Image.Image:
    heights = [ABOVE + row[0].image.height + BELOW for row in rows]
    picture = Image.new("RGB", (2 * PANEL + GAP, sum(heights)), "white")
    top = 0
    for row, height in zip(rows, heights, strict=True):
        step = (picture.width + GAP) // len(row)
        for index, panel in enumerate(row):
            _place(picture, panel, index * step, top)
        top += height
    return picture


def _place(picture: Image.Image, panel: Panel, left: int, top: int) -> None:
    width, height = panel.image.size
    bottom = top + ABOVE + height
    picture.paste(panel.image, (left, top + ABOVE))
    picture.paste(Image.fromarray(panel.colors[None]).resize((width, 8)), (left, bottom + 4))
    pen = ImageDraw.Draw(picture)
    pen.rectangle((left, top + ABOVE, left + width - 1, bottom - 1), outline="#b5bcc7")
    pen.text((left, top + 2), panel.title, "black", pictures.font(21))
    pen.text((left + width / 2, bottom + 16), panel.scale, "#333333", pictures.font(19), anchor="ma")
