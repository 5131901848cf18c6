"""Digests of a plane of pixels, which stay the same in any container and number type, turned or mirrored."""

import hashlib
from collections.abc import Iterator

import numpy as np

MOST_LABELS = 32  # a plane with more values is an image, not a mask
SHORTEST_OUTLINE = 40  # pixel edges; a smaller part of a mask could turn up elsewhere by chance
THINNEST = 8  # pixels


def shape_key(shape: tuple[int, ...]) -> tuple[int, int]:
    return min(shape), max(shape)


def digest(plane: np.ndarray) -> str | None:
    """None for a blank plane, which tells nothing."""
    labels = _labels(plane)
    if labels is not None and len(labels) == 1:
        return None
    if labels is not None and 0 in labels:
        return _of_outline(plane)
    return _of_values(plane)


def digests_of_copies(plane: np.ndarray) -> set[str]:
    """Those of the plane, and of what the usual conversions make of it."""
    copies = [plane]
    labels = _labels(plane)
    if labels is not None and 0 in labels and len(labels) > 2:
        parts = [plane == label for label in labels]
        copies += [part for part in parts if _outline_length(part) >= SHORTEST_OUTLINE]
    elif labels is None and plane.dtype.kind == "f":
        if np.abs(plane).max() <= np.finfo(np.float16).max:
            copies.append(plane.astype(np.float16))
        if np.ptp(plane) >= 100:  # whole numbers would still show it
            copies += [np.rint(plane), np.trunc(plane)]
    return {found for found in map(digest, copies) if found}


def telling_planes(case: np.ndarray) -> Iterator[np.ndarray]:
    """An image itself. Of a volume, the fullest plane along each axis, as a copy may be cut along any."""
    case = np.atleast_2d(np.squeeze(case))
    if case.ndim == 2:
        yield case
    elif case.ndim > 3:
        for part in np.moveaxis(case, int(np.argmin(case.shape)), 0):
            yield from telling_planes(part)
    else:
        filled = case != case.flat[0]
        for axis in range(3):
            others = tuple(other for other in range(3) if other != axis)
            is_thin = min(case.shape[other] for other in others) < THINNEST
            if is_thin and axis != np.argmin(case.shape):
                continue
            counts = np.count_nonzero(filled, axis=others)
            fullest = np.flatnonzero(counts == counts.max())
            yield case.take(fullest[len(fullest) // 2], axis)


def _labels(plane: np.ndarray) -> np.ndarray | None:
    """The values of a mask; None for an image."""
    if len(np.unique(plane[::16, ::16])) > MOST_LABELS:  # quick, and enough for most images
        return None
    flat = plane.ravel()
    run_ends = flat[:-1][flat[1:] != flat[:-1]]
    labels = np.unique(np.append(run_ends, flat[-1]))
    return labels if len(labels) <= MOST_LABELS else None


def _edges(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where a pixel differs from the one below it, and from the one to its right."""
    return mask[1:] != mask[:-1], mask[:, 1:] != mask[:, :-1]


def _outline_length(mask: np.ndarray) -> int:
    return int(sum(map(np.count_nonzero, _edges(mask))))


def _of_outline(mask: np.ndarray) -> str:
    """From the edges alone, so that it does not matter which number stands for which label."""
    below, right = _edges(mask)
    by_row = [below.sum(1, np.uint32), right.sum(1, np.uint32)]
    by_column = [right.sum(0, np.uint32), below.sum(0, np.uint32)]
    return _of_profiles(by_row, by_column)


def _of_values(image: np.ndarray) -> str:
    """From the bits of each value in single precision. Their sums are exact in any order."""
    with np.errstate(all="ignore"):
        values = image.astype(np.float32) + np.float32(0)  # -0 becomes 0
    bits = values.view(np.uint32)
    return _of_profiles([bits.sum(1, np.uint32)], [bits.sum(0, np.uint32)])


def _of_profiles(by_row: list[np.ndarray], by_column: list[np.ndarray]) -> str:
    """Mirroring reverses a profile and transposing swaps the two, so both are put in a fixed order."""
    sides = []
    for profiles in (by_row, by_column):
        forward = np.concatenate(profiles).astype("<u4").tobytes()
        backward = np.concatenate([profile[::-1] for profile in profiles]).astype("<u4").tobytes()
        sides.append(min(forward, backward))
    return hashlib.blake2b(b"".join(sorted(sides)), digest_size=8).hexdigest()
