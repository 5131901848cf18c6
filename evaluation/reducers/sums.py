"""Metrics that are a function of weighted sums: pooled Dice, RMSE, a correlation, a confusion matrix."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from .base import Columns, Reducer, Statistic, blocks


class Sums:
    """Weighted sums of the rows of a (rows, cases) array, with the same bits on any machine.

    A plain matrix product rounds differently from processor to processor. So each value is split into two
    whole numbers, small enough that their products with the weights, and the sums of those, are exact.
    """

    def __init__(self, values: np.ndarray) -> None:
        self._bits = 52 - values.shape[1].bit_length()
        _, exponents = np.frexp(np.abs(values).max(axis=1))
        self._shift = self._bits - exponents
        fraction, self._high = np.modf(np.ldexp(values, self._shift[:, None]))
        self._low = np.rint(np.ldexp(fraction, self._bits))

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        """(samples, rows)."""
        return np.concatenate([self._of(block.astype(float)) for block in blocks(weights, 2**21)])

    def _of(self, weights: np.ndarray) -> np.ndarray:
        high = weights @ self._high.T
        low = weights @ self._low.T
        return np.ldexp(high + np.ldexp(low, -self._bits), -self._shift)


def of_sums(terms: Callable[[Columns], Sequence[ArrayLike]], formula: Callable[..., np.ndarray]) -> Reducer:
    """`terms` gives what to add up over the cases, and `formula` gets each term's sum as an argument.

    The term 1 counts the cases. A case in which any term is NaN is left out of all the sums.
    """

    def reducer(columns: Columns) -> Statistic:
        values = np.array(np.broadcast_arrays(*terms(columns)), dtype=float)
        values[:, np.isnan(values).any(axis=0)] = 0
        sums = Sums(values)
        return lambda weights: formula(*sums(weights).T)

    return reducer


class Tally:
    """How much weight falls in each group of cases, such as each cell of a confusion matrix.

    >>> tally = Tally(np.array([7, 2, 7]))
    >>> tally.groups.tolist(), tally(np.array([[1, 1, 3]])).tolist()
    ([2, 7], [[1, 4]])
    """

    def __init__(self, group_of_case: np.ndarray) -> None:
        self._order = np.argsort(group_of_case, kind="stable")
        self.groups, self._starts = np.unique(group_of_case[self._order], return_index=True)

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        """(samples, groups), for the groups that have a case, in rising order."""
        return np.add.reduceat(weights.take(self._order, axis=1), self._starts, axis=1, dtype=np.int64)
