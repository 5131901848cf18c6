"""Exact distances from the pixels of one contour to the nearest pixel of another.

Three methods give the same numbers at different costs. A scan of the nearby rows settles most points of
2-D contours; a k-d tree finds the rest; a distance transform takes over when the points fill the image.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

from .regions import Region

SCAN_ROWS = (8, 28)  # above and below a point, in each round
SCAN_POINTS = 1500  # at a time, to stay in the processor's cache
SCAN_PIXELS_PER_POINT = 2000  # a sparser box takes longer to fill than a tree to search
FEW_POINTS = 20_000  # searching for so few is quicker than importing the transform
PIXELS_PER_SEARCH = {2: 16, 3: 32}  # a transform of so many pixels costs about one search of a tree


def pooled_distances(result: Region, truths: Sequence[Region]) -> list[np.ndarray]:
    """For each truth, the distances from its contour to the result's, and back. None may be empty."""
    if not truths:
        return []
    regions = [result, *truths]
    corner = np.min([region.corner for region in regions], axis=0)
    extent = np.max([np.add(region.corner, region.extent) for region in regions], axis=0) - corner
    box = _Box(corner, tuple(extent.tolist()), result.spacing)
    there = box.distances(np.concatenate([truth.contour for truth in truths]), result.contour)
    ends = np.cumsum([len(truth.contour) for truth in truths]).tolist()
    pooled = []
    for truth, end in zip(truths, ends, strict=True):
        start = end - len(truth.contour)
        back = box.distances(result.contour, truth.contour)
        pooled.append(np.concatenate((there[start:end], back)))
    return pooled


class _Box:
    """The part of an image that holds all the contours. Points are pixel indices, in row-major order."""

    def __init__(self, corner: np.ndarray, extent: tuple[int, ...], spacing: tuple[float, ...]) -> None:
        self.corner = corner
        self.extent = extent
        self.spacing = spacing

    def distances(self, points: np.ndarray, targets: np.ndarray) -> np.ndarray:
        if self._is_dense(points):
            return self._transform(points, targets)
        squares, left = self._scan(points, targets)
        if len(left):
            far = points[left]
            spacing = np.array(self.spacing)
            nearest = _search_tree(far * spacing, targets * spacing)
            steps = targets[nearest] - far
            squares[left] = self._squared(steps.T)
        return np.sqrt(squares, out=squares)

    def _squared(self, steps: Iterable[np.ndarray]) -> Any:
        """From whole steps, so that every method rounds alike."""
        return sum(np.square(along * step) for along, step in zip(steps, self.spacing, strict=True))

    def _is_dense(self, points: np.ndarray) -> bool:
        pixels = len(points) * PIXELS_PER_SEARCH[len(self.extent)]
        return len(points) > FEW_POINTS and pixels > math.prod(self.extent)

    def _scan(self, points: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Squared distances, and the points for which none is known yet."""
        squares = np.empty(len(points))
        left = np.arange(len(points))
        if len(self.extent) != 2:
            return squares, left
        # Rows are laid end to end, with gaps so wide that a target across one is out of reach.
        down, across = self.spacing
        width = self.extent[1] + math.ceil((SCAN_ROWS[-1] + 1) * down / across) + 1
        size = self.extent[0] * width
        if size > SCAN_PIXELS_PER_POINT * len(points) or size + SCAN_ROWS[-1] * width >= 2**31:
            return squares, left
        origin = int(self.corner[0]) * width + int(self.corner[1])
        places = points[:, 0] * np.intp(width) + (points[:, 1] - np.intp(origin))
        marks = targets[:, 0] * np.intp(width) + (targets[:, 1] - np.intp(origin))
        bounds = np.concatenate(([0], (marks[:-1] + marks[1:]) // 2 + 1, [size]))
        nearest = np.repeat(marks.astype(np.int32), bounds[1:] - bounds[:-1])  # along the row, to each pixel

        for reach in SCAN_ROWS:
            rows = np.arange(-reach, reach + 1)[:, None]
            shifts = rows * width
            heights = np.square(rows * down)
            for start in range(0, len(left), SCAN_POINTS):
                part = left[start : start + SCAN_POINTS]
                probes = places[part] + shifts
                found = np.subtract(nearest.take(probes, mode="clip"), probes, out=probes).astype(np.float64)
                found *= across
                found *= found
                found += heights
                squares[part] = found.min(axis=0)
            left = left[squares[left] > ((reach + 1) * down) ** 2]
            if not 0 < len(left) < 0.75 * len(points):  # done, or the contours lie far apart
                break
        return squares, left

    def _transform(self, points: np.ndarray, targets: np.ndarray) -> np.ndarray:
        from scipy.ndimage import distance_transform_edt

        away = np.ones(self.extent, bool)
        away[tuple((targets - self.corner).T)] = False
        nearest = distance_transform_edt(away, self.spacing, return_distances=False, return_indices=True)
        places = (points - self.corner).T
        flat = np.ravel_multi_index(tuple(places), self.extent)
        steps = (found.ravel()[flat] - place for found, place in zip(nearest, places, strict=True))
        return np.sqrt(self._squared(steps))


def _search_tree(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The index of the target that is nearest to each point."""
    from pykdtree.kdtree import KDTree

    # OpenMP's threads cost more than they save on contours, and hang a worker that is forked after them.
    with _thread_pools().limit(limits=1):
        _, nearest = KDTree(targets).query(points)
    return nearest


@cache
def _thread_pools() -> Any:
    """Those of the libraries that are loaded by now."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")
