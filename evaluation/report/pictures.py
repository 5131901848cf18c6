"""Pictures of one case, drawn with Pillow so that a viewer can step through them. They reveal the truth."""

import io
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import contourpy
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from evaluation.results import Roi
from evaluation.views import ReconstructionView, SegmentationView, View

from .colors import METHOD_COLOR, rater_color
from .numbers import significant

SIZE = 720  # pixels along the longer side
THUMBNAIL = 320
PANEL = 400
SMOOTH = 2  # contours are drawn this much larger, then reduced
# Blue below 0, white at 0, red above.
DIVERGING = np.column_stack(
    [
        np.interp(np.arange(256), [0, 127.5, 255], ends)
        for ends in ([33, 255, 178], [102, 255, 24], [172, 255, 43])
    ]
).astype(np.uint8)

Box = tuple[int, int, int, int]  # left, top, right, bottom


def case_picture(view: View, roi: Roi | None = None, *, slice_index: int | None = None) -> bytes:
    """PNG of `draw`."""
    return png(draw(view, roi, slice_index=slice_index))


def thumbnail(view: View) -> bytes:
    """PNG of the whole reference image with the raters' contours, and without any result."""
    if isinstance(view, SegmentationView):
        return png(_contours(replace(view, result=None), None, THUMBNAIL, zoom=False))
    return png(_fit(_gray(view.truth, *view.window), THUMBNAIL))


def draw(view: View, roi: Roi | None = None, *, slice_index: int | None = None) -> Image.Image:
    """Contours over the image; or a reconstruction, its error and its worst ROI.

    `roi` replaces the view's own. For two teams side by side, give both the same `slice_index`.
    """
    if isinstance(view, SegmentationView):
        return _contours(view, slice_index, SIZE, zoom=True)
    return _reconstruction(view, roi or view.roi)


def legend(view: View) -> list[tuple[str, str]]:
    """(who, CSS color). The method's line is solid, and the raters' are dashed."""
    if not isinstance(view, SegmentationView):
        return []
    method = [("Method", METHOD_COLOR[1])] if view.result is not None else []
    return method + [(rater, rater_color(k)[1]) for k, rater in enumerate(sorted(view.raters))]


def telling_slice(view: SegmentationView) -> int:
    """Of a volume: where the result differs most from the raters, or else where they outlined most."""
    masks = [mask for repeats in view.raters.values() for mask in repeats]
    area = sum(np.count_nonzero(mask, axis=(1, 2)) for mask in masks)
    if view.result is None:
        return int(np.argmax(area))
    wrong = sum(np.count_nonzero(mask != view.result, axis=(1, 2)) for mask in masks)
    return int(np.lexsort((area, wrong))[-1])


def png(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", compress_level=2)
    return buffer.getvalue()


def _contours(view: SegmentationView, index: int | None, size: int, zoom: bool) -> Image.Image:
    layers = [
        (mask, rater_color(k)[1], (k + 0.5 * repeat) / len(view.raters))
        for k, rater in enumerate(sorted(view.raters))
        for repeat, mask in enumerate(view.raters[rater])
    ]
    shape, result, image = layers[0][0].shape, view.result, view.image
    if len(shape) == 3:
        index = telling_slice(view) if index is None else index
        layers = [(mask[index], color, phase) for mask, color, phase in layers]
        result, image = (None if array is None else array[index] for array in (result, image))
    row_mm, column_mm = view.spacing[-2:]

    box: Box = (0, 0, shape[-1], shape[-2])
    if zoom:
        box = _frame([mask for mask, *_ in layers], result)
    left, top, right, bottom = box
    width_mm, height_mm = (right - left) * column_mm, (bottom - top) * row_mm
    per_mm = size / max(width_mm, height_mm)
    pixels = max(round(width_mm * per_mm), 1), max(round(height_mm * per_mm), 1)
    picture = _background(image, layers[0][0], box, pixels)

    scale = np.array([pixels[0] / (right - left), pixels[1] / (bottom - top)]) * SMOOTH
    lines = Image.new("RGBA", (pixels[0] * SMOOTH, pixels[1] * SMOOTH))
    pen, width = ImageDraw.Draw(lines), max(round(size / 200 * SMOOTH), 3)
    for mask, color, phase in layers:
        for outline in _outlines(mask, box):
            for dash in _dashes(outline * scale, period=6 * width, phase=phase):
                pen.line(dash, color, width)
    for outline in _outlines(result, box) if result is not None else ():
        pen.line((outline * scale).ravel().tolist(), METHOD_COLOR[1], width)
    lines = lines.reduce(SMOOTH)
    picture.paste(lines, mask=lines)

    if zoom:
        notes = [f"Slice {index + 1} of {shape[0]}"] if len(shape) == 3 and index is not None else []
        notes += ["Blank result"] if view.result is not None and not view.result.any() else []
        _annotate(picture, ". ".join(notes), per_mm)
    return picture


def _frame(references: list[np.ndarray], result: np.ndarray | None) -> Box:
    """The whole image, or a part of it around a small structure.

    The raters set it, so that two teams get the same frame, unless the result runs outside it.
    """
    rows, columns = references[0].shape

    def around(masks: list[np.ndarray], margin: float) -> Box:
        ys, xs = (np.flatnonzero(np.any([mask.any(axis=axis) for mask in masks], axis=0)) for axis in (1, 0))
        if not len(ys):
            return 0, 0, columns, rows
        part = max(
            margin * (np.ptp(ys) + 1) / rows, margin * (np.ptp(xs) + 1) / columns, 24 / min(rows, columns)
        )
        part = part if part < 0.7 else 1
        width, height = math.ceil(columns * part), math.ceil(rows * part)
        left = int(np.clip((xs[0] + xs[-1] + 1 - width) // 2, 0, columns - width))
        top = int(np.clip((ys[0] + ys[-1] + 1 - height) // 2, 0, rows - height))
        return left, top, left + width, top + height

    left, top, right, bottom = box = around(references, 1.8)
    if result is None or np.count_nonzero(result[top:bottom, left:right]) == np.count_nonzero(result):
        return box
    return around([*references, result], 1.2)


def _background(image: np.ndarray | None, mask: np.ndarray, box: Box, pixels: tuple[int, int]) -> Image.Image:
    if image is None:
        return Image.new("RGB", pixels, "#22272e")
    if image.ndim > mask.ndim or (image.dtype == np.uint8 and image.max() > 63):
        whole = Image.fromarray(image)
    else:
        whole = _gray(image, *np.nanpercentile(image, [0.5, 99.5]))
    return whole.resize(pixels, Image.Resampling.BILINEAR, box).convert("RGB")


def _outlines(mask: np.ndarray, box: Box) -> Iterator[np.ndarray]:
    """Closed lines along the edge of each label, as (x, y) from the box's corner."""
    left, top, right, bottom = box
    inside = mask[top:bottom, left:right]
    ys, xs = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
    if not len(ys):
        return
    tight = np.pad(inside[ys[0] : ys[-1] + 1, xs[0] : xs[-1] + 1], 1)
    for label in np.unique(tight[tight != 0]):
        for line in contourpy.contour_generator(z=tight == label, line_type="Separate").lines(0.5):
            yield np.asarray(line) + (xs[0] - 0.5, ys[0] - 0.5)


def _dashes(line: np.ndarray, period: float, phase: float) -> list[list[float]]:
    """Each rater's dashes start elsewhere, so that lines that coincide all stay visible."""
    along = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    if along[-1] < 3 * period:
        return [line.ravel().tolist()]
    at = (np.arange(phase - 1, along[-1] / period)[:, None] + np.linspace(0, 0.45, 4)) * period
    return np.dstack([np.interp(at, along, axis) for axis in line.T]).reshape(len(at), -1).tolist()


def _annotate(picture: Image.Image, note: str, per_mm: float) -> None:
    pen = ImageDraw.Draw(picture)
    look: dict = {"font": _font(28), "fill": "white", "stroke_width": 2, "stroke_fill": "black"}
    pen.text((16, 12), note, **look)
    longest = SIZE / 4 / per_mm
    decade = 10 ** math.floor(math.log10(longest))
    mm = max(step * decade for step in (1, 2, 5) if step * decade <= longest)
    y = picture.height - 18
    pen.rectangle((16, y - 5, 16 + mm * per_mm, y), fill="white", outline="black")
    pen.text((16, y - 12), f"{mm:g} mm", anchor="ls", **look)


def _reconstruction(view: ReconstructionView, roi: Roi | None) -> Image.Image:
    window = f"{view.window[0]:.4g} to {view.window[1]:.4g} {view.unit}"
    if view.result is None:
        return _fit(_gray(view.truth, *view.window), SIZE)
    error = view.result - view.truth
    panels = [
        ("Result", _gray(view.result, *view.window), window),
        ("Result − truth", *_error(error, view.unit)),
    ]
    if roi:
        part = np.s_[roi.row : roi.row + roi.size, roi.column : roi.column + roi.size]
        panels += [
            ("ROI: truth", _gray(view.truth[part], *view.window), window),
            ("ROI: result", _gray(view.result[part], *view.window), window),
            ("ROI: error", *_error(error[part], view.unit)),
        ]

    gap, title = 10, 30
    fitted = [
        _fit(image, PANEL if k < 2 else (2 * PANEL - gap) // 3) for k, (_, image, _) in enumerate(panels)
    ]
    rows = [row for row in (fitted[:2], fitted[2:]) if row]
    picture = Image.new("RGB", (2 * PANEL + gap, sum(row[0].height + title + 52 for row in rows)), "white")
    pen, top = ImageDraw.Draw(picture), 0
    captions = iter(panels)
    for row in rows:
        step = (picture.width + gap) // len(row)
        for k, image in enumerate(row):
            name, _, scale = next(captions)
            left, below = k * step, top + title + image.height
            if roi and row is rows[0]:
                zoom = image.width / error.shape[1]
                corners = np.array([roi.column, roi.row, roi.column + roi.size, roi.row + roi.size]) * zoom
                ImageDraw.Draw(image).rectangle(
                    (corners + (-2, -2, 2, 2)).tolist(), outline="#00b050", width=2
                )
            picture.paste(image, (left, top + title))
            pen.rectangle((left, top + title, left + image.width - 1, below - 1), outline="#b5bcc7")
            pen.text((left, top + 2), name, "black", _font(21))
            ramp = np.arange(256, dtype=np.uint8)[None]
            bar = Image.fromarray(DIVERGING[ramp] if k == len(row) - 1 else ramp)
            picture.paste(bar.resize((image.width, 8)), (left, below + 4))
            pen.text((left + image.width / 2, below + 16), scale, "#333333", _font(19), anchor="ma")
        top += row[0].height + title + 52
    return picture


def _error(error: np.ndarray, unit: str) -> tuple[Image.Image, str]:
    # A few extreme pixels would leave the rest of the map white.
    magnitudes = np.abs(error)
    limit = float(np.quantile(magnitudes, 0.999, method="higher") or magnitudes.max())
    colors = DIVERGING[np.asarray(_gray(error, -limit, limit))]
    return Image.fromarray(colors), f"±{significant(limit, 2)} {unit}"


def _gray(values: np.ndarray, low: float, high: float) -> Image.Image:
    level = (values - low) / (high - low) if high > low else np.full(values.shape, 0.5)
    return Image.fromarray(np.rint(np.nan_to_num(level).clip(0, 1) * 255).astype(np.uint8))


def _fit(image: Image.Image, size: int) -> Image.Image:
    """Much enlarged pixels stay squares: smoothing them would show detail that is not there."""
    zoom = size / max(image.size)
    pixels = max(round(image.width * zoom), 1), max(round(image.height * zoom), 1)
    return image.resize(pixels, Image.Resampling.NEAREST if zoom >= 2 else Image.Resampling.HAMMING).convert(
        "RGB"
    )


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's font, found without the time that importing Matplotlib takes."""
    package = find_spec("matplotlib")
    assert package and package.origin
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)
