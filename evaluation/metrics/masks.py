"""Overlap and contour-distance metrics of two masks."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .distances import pooled_distances
from .regions import Region

OVERLAPS = ("jaccard", "sensitivity", "specificity", "dice")
DISTANCES = ("msd", "asd", "rmsd", "hd95")
METRICS = (*OVERLAPS, *DISTANCES, "nsd")
DEFAULT_METRICS = (*OVERLAPS, "msd", "asd", "rmsd")


def compare_masks(
    result: ArrayLike | Region,
    truth: ArrayLike | Region,
    spacing: Sequence[float] | None = None,
    metrics: Sequence[str] = DEFAULT_METRICS,
    tolerance: float | None = None,
) -> dict[str, float]:
    """How well a result R matches a truth T. The overlaps are in percent:

        jaccard      |R∩T| / |R∪T|
        sensitivity  |R∩T| / |T|
        specificity  pixels in neither / pixels not in T
        dice         2 |R∩T| / (|R| + |T|)

    Distances run from each contour pixel to the nearest of the other contour, both directions pooled:

        msd          the largest (Hausdorff)
        asd          their mean
        rmsd         their root mean square
        hd95         their 95th percentile
        nsd          the percentage of them within `tolerance`

    Two empty masks agree perfectly. If only one is empty, distances are the image's diagonal, and all else
    but the specificity is 0.

    Args:
        result, truth: 2-D or 3-D masks of one shape, with 0 and one other whole number, or `Region`s.
        spacing: A pixel's size along each axis, in the unit that distances get. Arrays need it.
        metrics: Any of the keys above.
        tolerance: For `nsd`, in the unit of `spacing`.

    Source: the default seven are those of Rueda and colleagues' comparison of fetal segmentation methods.
    Contours and the pooling of distances are as in MedPy 0.5.2.

    >>> truth, result = np.zeros((2, 14, 14), bool)
    >>> truth[5:9, 5:9] = result[6:8, 6:8] = True
    >>> compare_masks(result, truth, spacing=(1, 1), metrics=["dice", "msd"])
    {'dice': 40.0, 'msd': 1.4142135623730951}
    """
    result = _region(result, spacing)
    truth = _region(truth, spacing)
    return compare_regions(result, [truth], metrics, tolerance)[0]


def compare_regions(
    result: Region,
    truths: Sequence[Region],
    metrics: Sequence[str] = DEFAULT_METRICS,
    tolerance: float | None = None,
) -> list[dict[str, float]]:
    """`compare_masks` of one result with each of several delineations.

    Args:
        result, truths: Regions of one shape and spacing.
        metrics, tolerance: As for `compare_masks`, which gives the definitions and their source.

    >>> result = Region([[1, 1, 0, 0]], spacing=(1, 1))
    >>> wider = Region([[1, 1, 1, 1]], spacing=(1, 1))
    >>> compare_regions(result, [result, wider], metrics=["jaccard", "msd"])
    [{'jaccard': 100.0, 'msd': 0.0}, {'jaccard': 50.0, 'msd': 2.0}]
    """
    unknown = set(metrics) - set(METRICS)
    if unknown:
        raise ValueError(f"unknown metrics {sorted(unknown)}; choose from {METRICS}")
    if "nsd" in metrics and (tolerance is None or not tolerance >= 0):
        raise ValueError("nsd needs a tolerance of 0 or more")
    for truth in truths:
        if (truth.shape, truth.spacing) != (result.shape, result.spacing):
            raise ValueError(
                f"the result is {result.shape} with spacing {result.spacing}, "
                f"but the truth is {truth.shape} with spacing {truth.spacing}"
            )

    rows = [_overlaps(result, truth) for truth in truths]
    contour_metrics = [key for key in metrics if key not in OVERLAPS]
    if contour_metrics:
        measurable = [truth for truth in truths if truth.area and result.area]
        pooled = iter(pooled_distances(result, measurable))
        for row, truth in zip(rows, truths, strict=True):
            if result.area and truth.area:
                distances = next(pooled)
                row |= {key: _of_distances(key, distances, tolerance or 0) for key in contour_metrics}
            elif result.area or truth.area:
                row |= worst_values(contour_metrics, result.diagonal)
            else:
                row |= best_values(contour_metrics)
    return [{key: row[key] for key in metrics} for row in rows]


def best_values(metrics: Sequence[str]) -> dict[str, float]:
    return {key: 0.0 if key in DISTANCES else 100.0 for key in metrics}


def worst_values(metrics: Sequence[str], diagonal: float) -> dict[str, float]:
    return {key: diagonal if key in DISTANCES else 0.0 for key in metrics}


def _region(mask: ArrayLike | Region, spacing: Sequence[float] | None) -> Region:
    if isinstance(mask, Region):
        if spacing is not None and tuple(spacing) != mask.spacing:
            raise ValueError(f"the region was prepared with spacing {mask.spacing}")
        return mask
    if spacing is None:
        raise ValueError("give the spacing, one number for each axis; it is never assumed")
    return Region(mask, spacing)


def _overlaps(result: Region, truth: Region) -> dict[str, float]:
    both = result.overlap(truth)
    either = result.area + truth.area - both
    pixels = math.prod(truth.shape)
    specificity = 100 * (pixels - either) / (pixels - truth.area) if truth.area < pixels else 100.0
    if not either:
        return dict.fromkeys(OVERLAPS, 100.0)
    return {
        "jaccard": 100 * both / either,
        "sensitivity": 100 * both / truth.area if truth.area else 0.0,
        "specificity": specificity,
        "dice": 200 * both / (result.area + truth.area),
    }


def _of_distances(key: str, distances: np.ndarray, tolerance: float) -> float:
    match key:
        case "msd":
            return float(distances.max())
        case "asd":
            return float(distances.sum()) / len(distances)
        case "rmsd":
            return math.sqrt(np.square(distances).sum() / len(distances))
        case "hd95":
            return float(np.percentile(distances, 95))
        case _:
            # Three pixels of 0.1 mm lie within 0.3 mm, whichever way the product rounds.
            return 100 * int(np.count_nonzero(distances <= tolerance * (1 + 1e-9))) / len(distances)
