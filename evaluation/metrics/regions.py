"""A mask reduced to what the metrics need: its runs and its contour."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..memory import keep_freed_memory

Index = tuple[int, ...]


class Region:
    """A 2-D or 3-D mask, prepared once for any number of comparisons.

    Its contour is the foreground pixels with a background neighbor across a face; outside the image is
    background.

    Args:
        mask: 0 and one other whole number.
        spacing: A pixel's size along each axis.
        within: If the mask is cut out of a larger image, that image's shape and the place of the mask's
            first pixel in it.

    >>> square = Region(np.ones((4, 4)), spacing=(1, 1))
    >>> square.area, len(square.contour)
    (16, 12)
    """

    def __init__(
        self, mask: ArrayLike, spacing: Sequence[float], within: tuple[Index, Index] | None = None
    ) -> None:
        keep_freed_memory()
        mask = _checked(np.asarray(mask))
        shape, start = within or (mask.shape, (0,) * mask.ndim)
        self.shape: Index = shape
        self.spacing = tuple(map(float, spacing))
        if len(self.spacing) != mask.ndim or not all(0 < step < math.inf for step in self.spacing):
            raise ValueError(f"spacing must be {mask.ndim} positive numbers, one for each axis")

        corner, box = _crop(mask)
        self.corner = tuple(np.add(start, corner).tolist())
        self.extent = box.shape
        # With a background margin, each neighbor is a fixed shift in the flattened array.
        padded = np.zeros([length + 2 for length in box.shape], bool)
        padded[(slice(1, -1),) * mask.ndim] = box
        flat = padded.ravel()
        margin = padded.strides[0]
        end = flat.size - margin
        inner = flat[margin:end].copy()
        for shift in padded.strides:
            inner &= flat[margin - shift : end - shift]
            inner &= flat[margin + shift : end + shift]
        inner ^= flat[margin:end]
        places = np.flatnonzero(inner) + margin

        # Pixel indices in row-major order; each axis's lie together in memory.
        self.contour = np.empty((mask.ndim, len(places)), np.int32).T
        rest = places
        offsets = np.zeros_like(places)
        for axis, stride in enumerate(padded.strides):
            index = rest // stride
            rest = rest - index * stride
            index += self.corner[axis] - 1
            self.contour[:, axis] = index
            offsets = offsets * self.shape[axis] + index

        # Runs along the last axis, as alternating first and past-the-last offsets into the image.
        starts = offsets[~flat[places - 1]]
        self.edges = np.empty(2 * len(starts))
        self.edges[0::2] = starts
        self.edges[1::2] = offsets[~flat[places + 1]] + 1
        self.area = int(np.count_nonzero(flat))

    @property
    def diagonal(self) -> float:
        """The image's diagonal, which no distance within it reaches."""
        return math.hypot(*(length * step for length, step in zip(self.shape, self.spacing, strict=True)))

    @property
    def nbytes(self) -> int:
        return self.contour.nbytes + self.edges.nbytes

    @cached_property
    def _area_before_edges(self) -> np.ndarray:
        steps = np.zeros_like(self.edges)
        steps[1::2] = self.edges[1::2] - self.edges[0::2]
        return np.cumsum(steps)

    def overlap(self, other: "Region") -> int:
        """The number of pixels in both."""
        if not self.area or not other.area:
            return 0
        # Area accumulates along the image with slope 0 or 1, so interpolating it is exact.
        before = np.interp(other.edges, self.edges, self._area_before_edges)
        return int((before[1::2] - before[0::2]).sum())

    def mask(self) -> np.ndarray:
        lengths = np.diff(self.edges, prepend=0, append=math.prod(self.shape)).astype(np.int64)
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(self.shape)


def label_regions(labels: np.ndarray, values: Collection[int], spacing: Sequence[float]) -> list[Region]:
    """One for each value of a label map, which is searched once however many there are."""
    from scipy.ndimage import find_objects

    boxes = find_objects(labels, max(values))
    regions = []
    for value in values:
        box = boxes[value - 1] or (slice(0, 0),) * labels.ndim
        corner = tuple(side.start for side in box)
        regions.append(Region(labels[box] == value, spacing, within=(labels.shape, corner)))
    return regions


def as_binary(mask: np.ndarray) -> np.ndarray | None:
    """Booleans, if the mask holds only 0 and one positive whole number."""
    if mask.dtype == bool:
        return mask
    binary = mask != 0
    top = mask.max(initial=0)
    marked = np.count_nonzero(mask == top) if top else 0
    return binary if float(top).is_integer() and np.count_nonzero(binary) == marked else None


def _checked(mask: np.ndarray) -> np.ndarray:
    if mask.ndim not in (2, 3):
        raise ValueError(f"a mask has 2 or 3 axes, not {mask.ndim}")
    binary = as_binary(mask)
    if binary is None:
        raise ValueError("a mask holds 0 and one other whole number; threshold it, or select one label")
    return binary


def _crop(mask: np.ndarray) -> tuple[tuple[int, ...], np.ndarray]:
    """The first corner of the foreground's bounding box, and the box."""
    corner = []
    for axis in range(mask.ndim):
        other_axes = tuple(other for other in range(mask.ndim) if other != axis)
        used = np.flatnonzero(mask.any(axis=other_axes))
        first = int(used[0]) if len(used) else 0
        stop = int(used[-1]) + 1 if len(used) else 0
        mask = mask[(slice(None),) * axis + (slice(first, stop),)]
        corner.append(first)
    return tuple(corner), mask
