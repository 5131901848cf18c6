"""What a reducer is, how one is run, and how several make one."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

Columns = Mapping[str, np.ndarray]  # one entry's observations; NaN where a case has no value
Statistic = Callable[[np.ndarray], np.ndarray]  # (samples, cases) weights -> one value for each sample
Reducer = Callable[[Columns], Statistic]

BLOCK = 2**18  # weights that are worked on at once: they fit the processor's cache
DIGITS = 13


def blocks(rows: np.ndarray, size: int = BLOCK) -> Iterator[np.ndarray]:
    """A few rows at a time, so that memory does not grow with their number."""
    step = max(size // max(rows.shape[1], 1), 1)
    for start in range(0, len(rows), step):
        yield rows[start : start + step]


def reduce(reducer: Reducer, columns: Columns, weights: np.ndarray) -> np.ndarray:
    """One entry's value in each sample."""
    with np.errstate(divide="ignore", invalid="ignore"):  # 0 / 0 is how a value comes to be undefined
        statistic = reducer(columns)
        values = np.concatenate([statistic(block) for block in blocks(weights)])
    return _without_noise(np.where(np.isfinite(values), values, np.nan))


def _without_noise(values: np.ndarray) -> np.ndarray:
    """Rounded to about 13 digits. 1/3 + 2/3 and 1/2 + 1/2 must tie, whatever their last bits."""
    _, binary_exponent = np.frexp(values)
    decimals = DIGITS - np.floor(binary_exponent * np.log10(2))
    scale = 10.0 ** np.clip(decimals, -300, 300)
    return np.rint(values * scale) / scale + 0.0  # adding 0 turns -0 into 0


def blend(parts: Sequence[tuple[Reducer, float]]) -> Reducer:
    """The weighted mean of other metrics. It is undefined where one of them is."""
    total = sum(share for _, share in parts)

    def reducer(columns: Columns) -> Statistic:
        statistics = [(part(columns), share) for part, share in parts]
        return lambda weights: np.sum([share * each(weights) for each, share in statistics], axis=0) / total

    return reducer


def macro(parts: Sequence[Reducer]) -> Reducer:
    """The mean of one metric over classes or labels, leaving out those for which a sample has no value."""

    def reducer(columns: Columns) -> Statistic:
        statistics = [part(columns) for part in parts]

        def statistic(weights: np.ndarray) -> np.ndarray:
            return mean_of_known(np.array([each(weights) for each in statistics]), axis=0)

        return statistic

    return reducer


def mean_of_known(values: np.ndarray, axis: int) -> np.ndarray:
    """The mean without the NaNs, and NaN where there is nothing else. `numpy.nanmean` warns of that."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=axis) / np.count_nonzero(~np.isnan(values), axis=axis)
