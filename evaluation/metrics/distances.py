"""Exact distances from one contour to the nearest pixel of another."""

import importlib
import math
import os
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from .regions import Region

# Searching a tree for one point costs about as much as transforming this many pixels.
PIXELS_PER_SEARCH = {2: 16, 3: 32}
ALWAYS_SEARCH = 20_000  # points; searching for this few is quicker than importing the transform


@cache
def _tree_class() -> Any:
    # pykdtree's OpenMP reads this once, as it loads. Its threads cost more than they save on contours, and
    # hang a worker that was forked after using them.
    before = os.environ.get("OMP_NUM_THREADS")
    os.environ["OMP_NUM_THREADS"] = "1"
    try:
        return importlib.import_module("pykdtree.kdtree").KDTree
    finally:
        if before is None:
            del os.environ["OMP_NUM_THREADS"]
        else:
            os.environ["OMP_NUM_THREADS"] = before


def pooled_distances(result: Region, truths: Sequence[Region]) -> list[np.ndarray]:
    """For each truth, the distances from its contour to the result's, and back. None may be empty."""
    points = result.contour * np.array(result.spacing)
    tree = None
    pooled = []
    for truth in truths:
        truth_points = truth.contour * np.array(truth.spacing)
        if _is_dense(truth, result):
            there = _transform(truth, result)
        else:
            tree = tree or _tree_class()(points)
            there = tree.query(truth_points)[0]
        if _is_dense(result, truth):
            back = _transform(result, truth)
        else:
            back = _tree_class()(truth_points).query(points)[0]
        pooled.append(np.concatenate((there, back)))
    return pooled


def _joint_box(a: Region, b: Region) -> tuple[np.ndarray, np.ndarray]:
    corner = np.minimum(a.corner, b.corner)
    return corner, np.maximum(np.add(a.corner, a.extent), np.add(b.corner, b.extent)) - corner


def _is_dense(source: Region, target: Region) -> bool:
    """Whether the source's contour fills so much of the box, as noise does, that a transform is quicker."""
    count = len(source.contour)
    if count <= ALWAYS_SEARCH:
        return False
    return count * PIXELS_PER_SEARCH[len(source.shape)] > math.prod(_joint_box(source, target)[1].tolist())


def _transform(source: Region, target: Region) -> np.ndarray:
    from scipy.ndimage import distance_transform_edt

    corner, extent = _joint_box(source, target)
    away = np.ones(extent, bool)
    away[tuple((target.contour - corner).T)] = False
    nearest = distance_transform_edt(away, source.spacing, return_distances=False, return_indices=True)
    places = (source.contour - corner).T
    flat = np.ravel_multi_index(tuple(places), away.shape)
    squares = np.zeros(len(flat))
    for indices, place, step in zip(nearest, places, source.spacing, strict=True):
        squares += ((indices.ravel()[flat] - place) * step) ** 2
    return np.sqrt(squares)
