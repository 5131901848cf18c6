"""The metrics of calls. Each is a formula over the confusion matrices of many samples at once.

Whether a value is undefined (NaN) depends on the sample's truth alone, so that no entry escapes a metric.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...reducers import Columns, Reducer, Statistic, Tally


@dataclass
class Confusion:
    """Only the cells that hold a case are kept, as many classes would make a large and empty matrix."""

    size: int  # the classes, and one more for a case that got no call
    truth: np.ndarray  # each cell's true class
    call: np.ndarray  # each cell's called class
    counts: np.ndarray  # (samples, cells)

    @cached_property
    def true(self) -> np.ndarray:
        """(samples, classes): the cases of each class."""
        return self._by_class(self.truth, self.counts)

    @cached_property
    def called(self) -> np.ndarray:
        """(samples, classes): the calls of each class."""
        return self._by_class(self.call, self.counts)

    @cached_property
    def hits(self) -> np.ndarray:
        """(samples, classes): the right calls of each class."""
        return self._by_class(self.truth, self.counts * (self.truth == self.call))

    @cached_property
    def total(self) -> np.ndarray:
        """(samples,)."""
        return self.true.sum(axis=1)

    def if_several_classes(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.count_nonzero(self.true, axis=1) > 1, values, np.nan)

    def _by_class(self, class_of_cell: np.ndarray, counts: np.ndarray) -> np.ndarray:
        totals = np.zeros((self.size, len(counts)))
        np.add.at(totals, class_of_cell, counts.T)
        return totals.T


Formula = Callable[[Confusion], np.ndarray]


def of_confusion(
    cases: Callable[[Columns], tuple[np.ndarray, np.ndarray]], classes: int, formula: Formula
) -> Reducer:
    """`cases` gives each case's true class, or NaN to leave it out, and its called class."""
    size = classes + 1

    def reducer(columns: Columns) -> Statistic:
        truth, call = cases(columns)
        cells = np.nan_to_num(truth * size + call, nan=-1).astype(np.int32)
        tally = Tally(cells)
        counted = tally.groups >= 0
        cell_truth, cell_call = np.divmod(tally.groups[counted], size)
        return lambda weights: formula(Confusion(size, cell_truth, cell_call, tally(weights)[:, counted]))

    return reducer


def accuracy(matrix: Confusion) -> np.ndarray:
    """The share of cases that are called right."""
    return 100 * matrix.hits.sum(axis=1) / matrix.total


def balanced_accuracy(matrix: Confusion) -> np.ndarray:
    """The mean sensitivity of the classes that have a case (Brodersen et al. 2010)."""
    sensitivities = matrix.hits / matrix.true
    return 100 * np.nansum(sensitivities, axis=1) / np.count_nonzero(matrix.true, axis=1)


def sensitivity(matrix: Confusion) -> np.ndarray:
    """TP / (TP + FN), of two classes."""
    return 100 * matrix.hits[:, 1] / matrix.true[:, 1]


def specificity(matrix: Confusion) -> np.ndarray:
    """TN / (TN + FP), of two classes."""
    return 100 * matrix.hits[:, 0] / matrix.true[:, 0]


def f1(matrix: Confusion) -> np.ndarray:
    """2 TP / (2 TP + FP + FN), of two classes. It is undefined only where there was nothing to get wrong."""
    return 100 * 2 * matrix.hits[:, 1] / (matrix.true[:, 1] + matrix.called[:, 1])


def mcc(matrix: Confusion) -> np.ndarray:
    """The correlation of calls and truth (Matthews 1975; Gorodkin 2004 for several classes).

    Calls that are all alike have none, and get 0.
    """
    covariance = matrix.hits.sum(axis=1) * matrix.total - (matrix.true * matrix.called).sum(axis=1)
    true_variance = matrix.total**2 - (matrix.true**2).sum(axis=1)
    call_variance = matrix.total**2 - (matrix.called**2).sum(axis=1)
    correlation = covariance / np.sqrt(true_variance * call_variance)
    return matrix.if_several_classes(np.where(call_variance == 0, 0, correlation))


def kappa(matrix: Confusion) -> np.ndarray:
    """1 - disagreement / the disagreement that chance gives with these margins (Cohen 1960)."""
    observed = matrix.total - matrix.hits.sum(axis=1)
    by_chance = matrix.total - (matrix.true * matrix.called).sum(axis=1) / matrix.total
    return matrix.if_several_classes(1 - observed / by_chance)


def quadratic_kappa(matrix: Confusion) -> np.ndarray:
    """Kappa where a call that is d grades off counts d² (Cohen 1968)."""
    grades = np.arange(matrix.size)
    costs = (grades[:, None] - grades[None, :]) ** 2
    observed = matrix.counts @ costs[matrix.truth, matrix.call]
    by_chance = ((matrix.true @ costs) * matrix.called).sum(axis=1) / matrix.total
    return matrix.if_several_classes(1 - observed / by_chance)
