"""Errors between a reconstructed image and its truth. Everything is computed in float64."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

MAX_PSNR = 300.0  # dB; about the precision of float64, and what identical images score
SSIM_WINDOW = 11


class WorstRoi(NamedTuple):
    rmse: float
    row: int  # of the window's top-left pixel
    column: int


class Comparer:
    """Compares images of one shape, pair after pair. Reusing its memory halves the time."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self._squares, self._first, self._second = np.empty((3, math.prod(shape)))

    def load(self, result: np.ndarray, truth: np.ndarray) -> float:
        """Take the next pair, and return its RMSE."""
        if not result.shape == truth.shape == self.shape:
            raise ValueError(f"the result is {result.shape}, but the truth is {truth.shape}")
        if result.dtype.kind not in "biuf" or truth.dtype.kind not in "biuf" or not truth.size:
            raise ValueError("images must hold real numbers")
        errors = self._squares.reshape(self.shape)
        with np.errstate(invalid="ignore", over="ignore"):
            np.subtract(result, truth, out=errors, dtype=np.float64)
            total = float(np.square(errors, out=errors).sum())
        if not math.isfinite(total):
            raise ValueError("images must hold no NaN or infinity")
        return math.sqrt(total / errors.size)

    def mae(self) -> float:
        return float(np.sqrt(self._squares, out=self._first).mean())

    def worst_roi(self, size: int, counted: np.ndarray | None = None) -> WorstRoi | None:
        """Of the windows that hold a `counted` pixel; None if there is no such window."""
        if len(self.shape) != 2 or not 1 <= size <= min(self.shape):
            raise ValueError(f"a window of {size}×{size} does not fit an image of {self.shape}")
        if counted is not None:
            skipped = self._window_sums(counted.ravel().astype(np.float64), size) == 0
        sums = self._window_sums(self._squares, size)
        if counted is not None:
            sums[skipped] = -1
        row, column = divmod(int(sums.argmax()), self.shape[1])
        total = sums[row, column]
        return WorstRoi(math.sqrt(total / size**2), row, column) if total >= 0 else None

    def _window_sums(self, flat: np.ndarray, size: int) -> np.ndarray:
        """By top-left pixel; -1 where the window would pass the right edge."""
        rows, columns = self.shape
        down = _sliding_sums(flat, size, columns, self._first)
        _sliding_sums(down, size, 1, self._second)
        sums = self._second[: (rows - size + 1) * columns].reshape(-1, columns)
        sums[:, columns - size + 1 :] = -1
        return sums


def _sliding_sums(values: np.ndarray, count: int, stride: int, out: np.ndarray) -> np.ndarray:
    """Sums of `count` values `stride` apart, by doubling.

    Unlike a running sum it never subtracts, so one huge error cannot spoil the windows after it.
    """
    sums, summed = values, 1
    for bit in f"{count:b}"[1:]:
        length = len(sums) - summed * stride
        sums = np.add(sums[:length], sums[summed * stride :], out=out[:length])
        summed *= 2
        if bit == "1":
            length -= stride
            sums = np.add(sums[:length], values[summed * stride :], out=out[:length])
            summed += 1
    if count == 1:
        out[: len(values)] = values
    return out[: len(sums)]


def _loaded(result: ArrayLike, truth: ArrayLike) -> tuple[Comparer, float]:
    result, truth = np.asarray(result), np.asarray(truth)
    comparer = Comparer(truth.shape)
    return comparer, comparer.load(result, truth)


def rmse(result: ArrayLike, truth: ArrayLike) -> float:
    """The root of the mean squared difference over all pixels.

    >>> rmse(np.zeros((2, 2), np.uint8), np.full((2, 2), 16, np.uint8))
    16.0
    """
    return _loaded(result, truth)[1]


def mae(result: ArrayLike, truth: ArrayLike) -> float:
    """The mean absolute difference.

    >>> mae([[1, 5]], [[2, 2]])
    2.0
    """
    return _loaded(result, truth)[0].mae()


def worst_roi(
    result: ArrayLike, truth: ArrayLike, size: int = 25, truth_above: float | None = None
) -> WorstRoi | None:
    """The largest RMSE of any square window wholly inside the image (Sidky and Pan, arXiv:2109.09640).

    With `truth_above`, only windows whose truth somewhere exceeds it count, and there may be none.

    >>> worst_roi([[0, 0, 0], [0, 0, 4]], np.zeros((2, 3)), size=2)
    WorstRoi(rmse=2.0, row=0, column=1)
    """
    return _loaded(result, truth)[0].worst_roi(size, above(np.asarray(truth), truth_above))


def above(truth: np.ndarray, level: float | None) -> np.ndarray | None:
    return None if level is None else truth > np.float64(level)


def psnr(result: ArrayLike, truth: ArrayLike, data_range: float) -> float:
    """20 log10(data_range / RMSE) in dB, and at most 300.

    >>> psnr([[0.0, 0.0]], [[1.0, 1.0]], data_range=100)
    40.0
    """
    return psnr_of_rmse(rmse(result, truth), data_range)


def psnr_of_rmse(error: float, data_range: float) -> float:
    _check_range(data_range)
    return min(20 * (math.log10(data_range) - math.log10(error)), MAX_PSNR) if error else MAX_PSNR


def ssim(result: ArrayLike, truth: ArrayLike, data_range: float) -> float:
    """Mean structural similarity as Wang et al. define it (IEEE Trans Image Process 13:600, 2004).

    The window is an 11×11 Gaussian of SD 1.5, wholly inside the image; K1 = 0.01 and K2 = 0.03.

    >>> ssim(np.eye(11), np.eye(11), data_range=1)
    1.0
    """
    from scipy.ndimage import gaussian_filter

    _check_range(data_range)
    _loaded(result, truth)
    x, y = np.asarray(result, np.float64), np.asarray(truth, np.float64)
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


def _check_range(data_range: float) -> None:
    if not 0 < data_range < math.inf:
        raise ValueError("data_range must be a positive number")
