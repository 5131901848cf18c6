"""The median and other quantiles."""

import numpy as np

from .base import Columns, Reducer, Statistic


def quantile(column: str, share: float) -> Reducer:
    """Interpolated linearly, as by `numpy.quantile`: 0.5 is the median, and 1 the maximum."""

    def reducer(columns: Columns) -> Statistic:
        return quantile_of(columns[column], share)

    return reducer


def quantile_of(values: np.ndarray, share: float) -> Statistic:
    present = np.count_nonzero(~np.isnan(values))
    order = np.argsort(values)[:present]  # NaN sorts last
    ordered = np.append(values[order], np.nan)  # what a sample without these cases gets

    def statistic(weights: np.ndarray) -> np.ndarray:
        weights = weights.take(order, axis=1)
        up_to = weights.cumsum(axis=1, dtype=np.int32)
        position = share * np.maximum(weights.sum(axis=1, dtype=np.int64) - 1, 0)
        below = np.floor(position).astype(np.int32)
        above = np.ceil(position).astype(np.int32)
        lower = ordered[np.count_nonzero(up_to <= below[:, None], axis=1)]
        upper = ordered[np.count_nonzero(up_to <= above[:, None], axis=1)]
        fraction = position - below
        return np.where(lower == upper, lower, lower * (1 - fraction) + upper * fraction)

    return statistic
