"""The femur by entropy and morphology, after Wang, Chen, Peng and Hung (2012).

Bone is what is brighter than the threshold of greatest entropy. Of the objects that this leaves, the femur is
the longest that is slim and solid. When there is none, long horizontal edges stand in for the bright objects.
"""

import numpy as np
from scipy import ndimage
from scipy.special import xlogy

SLIMMEST = 3  # the least length over width
SOLID = 0.4  # the least share of its bounding box that an object fills
LENGTH_MM = (10, 90)  # from 13 weeks to birth


def segment(image: np.ndarray, pixel_mm: float) -> np.ndarray:
    mask = by_brightness(image, pixel_mm)
    return mask if mask.any() else by_edges(image, pixel_mm)


def by_brightness(image: np.ndarray, pixel_mm: float, threshold: int | None = None) -> np.ndarray:
    smooth = _despeckle(image)
    bright = smooth > (threshold or entropy_threshold(smooth[smooth > 0]))
    return _full_size(_femur(ndimage.binary_dilation(bright), 2 * pixel_mm), image.shape)


def by_edges(image: np.ndarray, pixel_mm: float) -> np.ndarray:
    # Bone has a rising edge above and a falling one below, which the second vertical derivative marks.
    # Smoothing along the rows stretches broken edges into one.
    edges = -ndimage.gaussian_filter(_despeckle(image), (4, 5), order=(2, 0), output=np.float32)
    return _full_size(_femur(edges > 0.2 * edges.max(), 2 * pixel_mm), image.shape)


def entropy_threshold(values: np.ndarray) -> int:
    """Kapur's threshold: the last gray level of the dark class, when the two classes' entropy is greatest."""
    counts = np.bincount(values, minlength=256)

    def entropies(counts: np.ndarray) -> np.ndarray:
        total = np.maximum(counts.cumsum(), 1)
        return np.log(total) - xlogy(counts, counts).cumsum() / total

    return int((entropies(counts)[:-1] + entropies(counts[::-1])[-2::-1]).argmax())


def _femur(candidates: np.ndarray, pixel_mm: float) -> np.ndarray:
    labels, _ = ndimage.label(candidates)
    lengths = {}
    for label, (rows, columns) in ndimage.value_indices(labels, ignore_value=0).items():
        # The bounding box is turned to lie along the object, or no slanting bone would count as slim.
        points = columns - columns.mean() + 1j * (rows - rows.mean())
        points *= np.exp(-0.5j * np.angle((points**2).sum()))
        length = np.ptp(points.real) + 1
        width = np.ptp(points.imag) + 1
        slim = length >= SLIMMEST * width
        solid = len(points) >= SOLID * length * width
        if slim and solid and LENGTH_MM[0] <= length * pixel_mm <= LENGTH_MM[1]:
            lengths[label] = length
    return ndimage.binary_fill_holes(labels == max(lengths, key=lengths.__getitem__, default=-1))


def _despeckle(image: np.ndarray) -> np.ndarray:
    """At half size, median-filtered."""
    return ndimage.median_filter(ndimage.uniform_filter(image, 2)[::2, ::2], 3)


def _full_size(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return mask.repeat(2, axis=0).repeat(2, axis=1)[: shape[0], : shape[1]]
