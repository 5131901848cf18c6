"""Errors between a reconstructed image and its truth. Everything is computed in float64."""

import math
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..memory import keep_freed_memory
from .statistics import mean

METRICS = ("rmse", "worst_roi_rmse", "mae", "psnr", "ssim")
DEFAULT_METRICS = METRICS[:2]
MAX_PSNR = 300.0  # dB; about the precision of float64, and what identical images score
SSIM_WINDOW = 11


class WorstRoi(NamedTuple):
    rmse: float
    row: int  # of the window's top-left pixel
    column: int


class Comparer:
    """Compares images of one shape, pair after pair. Reusing its memory halves the time."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        keep_freed_memory()
        self.shape = shape
        size = math.prod(shape)
        self._squares, *self._spare = (_aligned(size) for _ in range(4))
        self._total = 0.0

    def compare(
        self,
        result: np.ndarray,
        truth: np.ndarray,
        metrics: Sequence[str],
        roi: int = 25,
        truth_above: float | None = None,
        data_range: float | None = None,
    ) -> tuple[dict[str, float], WorstRoi | None]:
        """The metrics of one pair, and its worst window if one was asked for and counts."""
        if unknown := set(metrics) - set(METRICS):
            raise ValueError(f"unknown metrics {sorted(unknown)}; choose from {METRICS}")
        error = self._load(result, truth)
        values, window = {"rmse": error}, None
        if "worst_roi_rmse" in metrics:
            window = self._worst_roi(roi, None if truth_above is None else truth > np.float64(truth_above))
            values["worst_roi_rmse"] = window.rmse if window else 0.0
        if "mae" in metrics:
            values["mae"] = float(np.sqrt(self._squares, out=self._spare[0]).mean())
        if "psnr" in metrics or "ssim" in metrics:
            span = float(truth.max()) - float(truth.min()) if data_range is None else data_range
            if not 0 < span < math.inf:
                raise ValueError("data_range must be positive, and a constant truth needs one")
            values["psnr"] = min(20 * (math.log10(span) - math.log10(error)), MAX_PSNR) if error else MAX_PSNR
            if "ssim" in metrics:
                values["ssim"] = _ssim(result.astype(np.float64), truth.astype(np.float64), span)
        return {key: values[key] for key in metrics}, window

    def _load(self, result: np.ndarray, truth: np.ndarray) -> float:
        if not result.shape == truth.shape == self.shape:
            raise ValueError(f"the result is {result.shape}, but the truth is {truth.shape}")
        if result.dtype.kind not in "biuf" or truth.dtype.kind not in "biuf" or not truth.size:
            raise ValueError("images must hold real numbers")
        errors, other = self._squares, self._spare[0]
        with np.errstate(invalid="ignore", over="ignore"):
            errors.reshape(self.shape)[...] = result
            other.reshape(self.shape)[...] = truth
            errors -= other
            self._total = float(np.square(errors, out=errors).sum())
        if not math.isfinite(self._total):
            raise ValueError("images must hold no NaN or infinity")
        return math.sqrt(self._total / errors.size)

    def _worst_roi(self, size: int, counted: np.ndarray | None) -> WorstRoi | None:
        if len(self.shape) != 2 or not 1 <= size <= min(self.shape):
            raise ValueError(f"a window of {size}×{size} does not fit an image of {self.shape}")
        columns, pixels = self.shape[1], len(self._squares)
        rough, *halves = (half for spare in self._spare for half in spare.view(np.float32).reshape(2, pixels))
        if counted is not None:
            rough[:] = counted.ravel()
            skipped = _window_sums(rough, columns, size, halves) == 0

        # Sums in float32 take half the time, and tell which rows can hold the worst window.
        np.multiply(self._squares, 1 / max(self._total, 1e-300), out=rough, casting="same_kind")
        sums = _window_sums(rough, columns, size, halves)
        if counted is not None:
            sums[skipped] = -1
        by_row = sums.max(axis=1).astype(np.float64)
        if by_row.max() < 0:
            return None
        rows = np.flatnonzero(by_row >= by_row.max() * (1 - 1e-4) - 1e-30)
        first, last = int(rows[0]), int(rows[-1])

        sums = _window_sums(
            self._squares[first * columns : (last + size) * columns], columns, size, self._spare
        )
        if counted is not None:
            sums[skipped[first : last + 1]] = -1
        row, column = divmod(int(sums.argmax()), columns)
        return WorstRoi(math.sqrt(sums[row, column] / size**2), first + row, column)


def _aligned(size: int) -> np.ndarray:
    """On a cache line's edge, where vector instructions are quickest."""
    memory = np.empty(size + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + size]


def _window_sums(flat: np.ndarray, columns: int, size: int, spare: Sequence[np.ndarray]) -> np.ndarray:
    """Of a flattened image, by top-left pixel; -1 where the window would pass the right edge.

    Sums of 1, 2, 4, ... values are added up. Unlike a running sum this never subtracts, so one huge error
    cannot spoil the windows after it. It works in three `spare` arrays.
    """
    sums, rows = flat, len(flat) // columns - size + 1
    for stride in (columns, 1):
        values, summed = sums, 1
        turns = cycle([array for array in spare[:3] if not np.may_share_memory(array, values)][:2])
        for bit in f"{size:b}"[1:]:
            length = len(sums) - summed * stride
            sums = np.add(sums[:length], sums[summed * stride :], out=(held := next(turns))[:length])
            summed *= 2
            if bit == "1":
                sums = sums[:-stride]
                sums += values[summed * stride :]
                summed += 1
    if size == 1:
        held = spare[0]
        held[: len(flat)] = flat
    by_corner = held[: rows * columns].reshape(rows, columns)
    by_corner[:, columns - size + 1 :] = -1
    return by_corner


def _ssim(x: np.ndarray, y: np.ndarray, data_range: float) -> float:
    from scipy.ndimage import gaussian_filter

    if y.ndim != 2 or min(y.shape) < SSIM_WINDOW:
        raise ValueError(f"SSIM needs a 2-D image of at least {SSIM_WINDOW}×{SSIM_WINDOW}")
    radius = SSIM_WINDOW // 2

    def local_mean(image: np.ndarray) -> np.ndarray:
        return gaussian_filter(image, 1.5, radius=radius)[radius:-radius, radius:-radius]

    mean_x, mean_y = local_mean(x), local_mean(y)
    product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    # Far outside the data range, rounding could make a variance negative and the ratio unbounded.
    variances = np.maximum(local_mean(x * x + y * y) - squares, 0)
    covariance = np.clip(2 * (local_mean(x * y) - product), -variances, variances)
    c1, c2 = (0.01 * data_range) ** 2, (0.03 * data_range) ** 2
    return float(((2 * product + c1) / (squares + c1) * ((covariance + c2) / (variances + c2))).mean())


def compare_images(
    results: Iterable[ArrayLike],
    truths: Iterable[ArrayLike],
    metrics: Sequence[str] = DEFAULT_METRICS,
    roi: int = 25,
    truth_above: float | None = None,
    data_range: float | None = None,
) -> dict[str, float]:
    """The scores of a stack: the largest `worst_roi_rmse` of any image, and the mean of every other metric.

    >>> compare_images([[[0, 0], [0, 4]], [[0, 0], [0, 0]]], np.zeros((2, 2, 2)), roi=1)
    {'rmse': 1.0, 'worst_roi_rmse': 4.0}
    """
    comparer, rows = None, []
    for pair in zip(results, truths, strict=True):
        result, truth = map(np.asarray, pair)
        if truth.ndim != 2:
            raise ValueError("a stack has the axes (cases, rows, columns)")
        comparer = comparer or Comparer(truth.shape)
        rows.append(comparer.compare(result, truth, metrics, roi, truth_above, data_range)[0])
    if not rows:
        raise ValueError("the stack is empty")
    columns = {key: [row[key] for row in rows] for key in metrics}
    return {key: max(values) if key == "worst_roi_rmse" else mean(values) for key, values in columns.items()}


def _one(key: str, result: ArrayLike, truth: ArrayLike, data_range: float | None = None) -> float:
    result, truth = np.asarray(result), np.asarray(truth)
    return Comparer(truth.shape).compare(result, truth, [key], data_range=data_range)[0][key]


def rmse(result: ArrayLike, truth: ArrayLike) -> float:
    """The root of the mean squared difference over all pixels.

    >>> rmse(np.zeros((2, 2), np.uint8), np.full((2, 2), 16, np.uint8))
    16.0
    """
    return _one("rmse", result, truth)


def mae(result: ArrayLike, truth: ArrayLike) -> float:
    """The mean absolute difference.

    >>> mae([[1, 5]], [[2, 2]])
    2.0
    """
    return _one("mae", result, truth)


def psnr(result: ArrayLike, truth: ArrayLike, data_range: float | None = None) -> float:
    """20 log10(data_range / RMSE) in dB, and at most 300. The range defaults to the truth's.

    >>> psnr([[0.0, 0.0]], [[1.0, 1.0]], data_range=100)
    40.0
    """
    return _one("psnr", result, truth, data_range)


def ssim(result: ArrayLike, truth: ArrayLike, data_range: float | None = None) -> float:
    """Mean structural similarity as Wang et al. define it (IEEE Trans Image Process 13:600, 2004).

    The window is an 11×11 Gaussian of SD 1.5, wholly inside the image; K1 = 0.01 and K2 = 0.03.

    >>> ssim(np.eye(11), np.eye(11))
    1.0
    """
    return _one("ssim", result, truth, data_range)


def worst_roi(
    result: ArrayLike, truth: ArrayLike, size: int = 25, truth_above: float | None = None
) -> WorstRoi | None:
    """The largest RMSE of any square window wholly inside the image (Sidky and Pan, arXiv:2109.09640).

    With `truth_above`, only windows whose truth somewhere exceeds it count, and there may be none.

    >>> worst_roi([[0, 0, 0], [0, 0, 4]], np.zeros((2, 3)), size=2)
    WorstRoi(rmse=2.0, row=0, column=1)
    """
    result, truth = np.asarray(result), np.asarray(truth)
    return Comparer(truth.shape).compare(result, truth, ["worst_roi_rmse"], size, truth_above)[1]
