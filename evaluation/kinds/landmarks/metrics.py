"""The metrics of landmarks.

Points are in mm, in arrays of (cases, landmarks, axes). A landmark that a case lacks is NaN, and so is every
value that follows from it.
"""

import numpy as np

from ...reducers import mean_of_known

ROUNDING_MM = 1e-9  # 20 pixels of 0.1 mm are within 2 mm, whatever the last bit of their product


def radial_error(truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    """The Euclidean distance from each true point. Its mean is the MRE.

    Wang et al., Med Image Anal 31:63, 2016.

    >>> radial_error(np.array([[[1.0, 1.0]]]), np.array([[[4.0, 5.0]]])).tolist()
    [[5.0]]
    """
    return np.linalg.norm(prediction - truth, axis=-1)


def success(errors: np.ndarray, radius_mm: float) -> np.ndarray:
    """100 for a radial error of at most the radius, and else 0. Its mean is the SDR, in percent.

    Wang et al., Med Image Anal 31:63, 2016.

    >>> success(np.array([1.9, 2.0, 2.1, np.nan]), 2).tolist()
    [100.0, 100.0, 0.0, nan]
    """
    within = errors <= radius_mm + ROUNDING_MM
    return np.where(np.isnan(errors), np.nan, 100.0 * within)


def length(points: np.ndarray, ends: tuple[int, int]) -> np.ndarray:
    """The Euclidean distance between two landmarks of each case, as a caliper measures it.

    >>> length(np.array([[[0.0, 0.0], [6.0, 8.0]]]), (0, 1)).tolist()
    [10.0]
    """
    first, second = ends
    return np.linalg.norm(points[:, first] - points[:, second], axis=-1)


def with_ends_matched(truth: np.ndarray, points: np.ndarray, ends: tuple[int, int]) -> np.ndarray:
    """The points, with two landmarks exchanged in each case where that lowers the sum of their errors.

    >>> truth = np.array([[[0.0, 0.0], [6.0, 8.0]]])
    >>> with_ends_matched(truth, np.array([[[6.0, 9.0], [1.0, 0.0]]]), (0, 1)).tolist()
    [[[1.0, 0.0], [6.0, 9.0]]]
    """
    pair = list(ends)
    exchanged = points.copy()
    exchanged[:, pair] = points[:, pair[::-1]]
    error_as_given = mean_of_known(radial_error(truth[:, pair], points[:, pair]), axis=1)
    error_exchanged = mean_of_known(radial_error(truth[:, pair], exchanged[:, pair]), axis=1)
    is_nearer = error_exchanged < error_as_given
    return np.where(is_nearer[:, None, None], exchanged, points)
