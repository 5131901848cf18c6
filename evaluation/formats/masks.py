"""Pixels as a mask. Nothing is thresholded: what is not plainly a mask is refused."""

from collections.abc import Collection

import numpy as np

from ..metrics.biometry import border
from ..metrics.regions import as_binary
from ..problems import Findings, listing, refusal
from . import limits
from .arrays import Layout, open_array, read_as
from .files import File
from .stored import Stored


def open_mask(file: File, layout: Layout | None = None) -> Stored:
    if file.kind == "jpeg":
        raise refusal("JPEG blurs a mask into gray levels. Save the original mask as PNG.", file.name)
    return open_array(file, limits.room_for(layout.pixels) if layout else limits.CASE_BYTES)


def read_mask(
    stored: Stored,
    layout: Layout,
    labels: Collection[int],
    findings: Findings,
    advice: str = "Threshold it yourself, and save it without smoothing.",
) -> np.ndarray:
    """Booleans or, where the task has `labels`, those integers."""
    pixels = np.ascontiguousarray(read_as(stored, layout, findings))
    if stored.channels > 1:
        pixels = _without_colors(pixels, stored.name, bool(labels))
    if labels:
        values = _distinct(pixels)
        if unknown := values[~np.isin(values, [0, *labels])].tolist():
            raise refusal(
                "The mask holds values that are not labels of this task.",
                stored.name,
                listing([0, *labels]),
                _values_text(unknown),
            )
        return pixels.astype(np.min_scalar_type(max(labels)), copy=False)
    if (mask := as_binary(pixels)) is None:
        raise refusal(
            f"The mask has gray levels or several labels. {advice}",
            stored.name,
            "0 and one other whole number, such as 1 or 255",
            _values_text(_distinct(pixels).tolist()),
        )
    return mask


def _distinct(pixels: np.ndarray) -> np.ndarray:
    """The values in use. Masks are mostly long runs, so only the last of each run is looked at."""
    flat = pixels.ravel()
    lasts = np.append(flat.take(np.flatnonzero(flat[1:] != flat[:-1])), flat[-1])
    if lasts.dtype == np.uint8:
        return np.flatnonzero(np.bincount(lasts))
    return np.unique(lasts)


def _values_text(values: list[float]) -> str:
    if len(values) <= 6:
        return listing(f"{value:g}" for value in values)
    return f"{len(values):,} values from {values[0]:g} to {values[-1]:g}"


def _without_colors(pixels: np.ndarray, name: str, has_labels: bool) -> np.ndarray:
    planes = list(np.moveaxis(pixels, -1, 0))
    opacity = planes.pop() if len(planes) in (2, 4) else None
    if opacity is not None and not opacity.any():
        opacity = None  # a fourth channel that was never filled in
    if opacity is not None and not (opacity == opacity.flat[0]).all():
        if len(_distinct(opacity)) > 2 or opacity.all():
            raise refusal("The mask is partly transparent. Save it without smoothing.", name)
        shown = opacity != 0
        if not has_labels and all(len(_distinct(plane[shown])) == 1 for plane in planes):
            return shown
        planes = [plane * shown for plane in planes]
    if all(np.array_equal(planes[0], plane) for plane in planes[1:]):
        return planes[0]
    if has_labels:
        raise refusal("Colors do not say which label is which. Save the labels as gray values.", name)

    first = [plane.flat[0] for plane in planes]
    differs = np.logical_or.reduce([plane != value for plane, value in zip(planes, first, strict=True)])
    others = [_distinct(plane[differs]) for plane in planes] if differs.any() else []
    if any(len(values) > 1 for values in others):
        raise refusal("The mask has more than two colors. Save it without smoothing or overlay.", name)
    if others:
        first_brightness, other_brightness = (
            sum(map(float, first)),
            sum(float(values[0]) for values in others),
        )
        brighter = differs if other_brightness > first_brightness else ~differs
        # Black is background. So is the darker of two colors, if it also surrounds the other.
        if not min(first_brightness, other_brightness) or border(brighter).mean() < 0.5:
            return brighter
    raise refusal("It is unclear which color is the background. Make the background black.", name)
