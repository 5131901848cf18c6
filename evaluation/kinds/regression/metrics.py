"""The metrics of one quantity.

Each function takes the true and the predicted values of the cases that have a truth. Those of the whole set
return a statistic: a function of (samples, cases) weights, as in `evaluation.reducers`.
"""

from collections.abc import Callable

import numpy as np

from ...reducers import Columns, Reducer, Statistic, Tally


def absolute_error(truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    """|prediction − truth| of each case. Its mean is the MAE, as in scikit-learn's `mean_absolute_error`.

    >>> absolute_error(np.array([3.0, 5.0]), np.array([4.0, 2.5])).tolist()
    [1.0, 2.5]
    """
    return np.abs(prediction - truth)


def rmse(truth: np.ndarray, prediction: np.ndarray) -> Statistic:
    """The root of the mean of (prediction − truth)², as in scikit-learn's `root_mean_squared_error`.

    >>> rmse(np.array([0.0, 0.0]), np.array([1.0, 7.0]))(np.array([[1, 1]])).tolist()
    [5.0]
    """
    squares = (prediction - truth) ** 2
    return lambda weights: np.sqrt(_mean(squares, weights))


def pearson(truth: np.ndarray, prediction: np.ndarray) -> Statistic:
    """The covariance over the product of the standard deviations (Pearson, Proc R Soc Lond 58:240, 1895).

    It is 0 where the predictions are all equal, and undefined where the true values are.

    >>> pearson(np.array([1.0, 2.0, 3.0]), np.array([1.0, 3.0, 2.0]))(np.array([[1, 1, 1]])).tolist()
    [0.5]
    """
    return lambda weights: _correlation(truth, prediction, weights)


def spearman(truth: np.ndarray, prediction: np.ndarray) -> Statistic:
    """Pearson's correlation of the ranks (Spearman, Am J Psychol 15:72, 1904).

    Each sample is ranked anew. Equal values, and the copies of a case, share the mean of their ranks.

    >>> spearman(np.array([1.0, 2.0, 3.0]), np.array([1.0, 10.0, 100.0]))(np.array([[2, 1, 1]])).tolist()
    [1.0]
    """
    true_ranks = _ranks(truth)
    predicted_ranks = _ranks(prediction)
    return lambda weights: _correlation(true_ranks(weights), predicted_ranks(weights), weights)


OF_WHOLE_SET = {"rmse": rmse, "pearson": pearson, "spearman": spearman}


def reducer_of(key: str, quantity: str) -> Reducer:
    """A metric of the whole set, over the cases in which the reference has this quantity."""

    def reducer(columns: Columns) -> Statistic:
        truth = columns[f"truth:{quantity}"]
        prediction = columns[f"prediction:{quantity}"]
        known = ~np.isnan(truth)
        statistic = OF_WHOLE_SET[key](truth[known], prediction[known])
        return lambda weights: statistic(weights.compress(known, axis=1).astype(float))

    return reducer


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each sample is summed on its own, so that a wild value outside it costs it no digits."""
    return (weights * values).sum(axis=1) / weights.sum(axis=1)


def _correlation(truth: np.ndarray, prediction: np.ndarray, weights: np.ndarray) -> np.ndarray:
    x = _deviations(truth, weights)
    y = _deviations(prediction, weights)
    true_sd = np.sqrt(_mean(x * x, weights))
    predicted_sd = np.sqrt(_mean(y * y, weights))
    correlation = _mean(x * y, weights) / (true_sd * predicted_sd)
    # A ranking gives the best value to an entry that alone has none, so equal predictions must have one.
    correlation = np.where(predicted_sd > 0, correlation, 0.0)
    return np.where(true_sd > 0, correlation.clip(-1, 1), np.nan)


def _deviations(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From each sample's own mean.

    One of the sample's values is taken off first. So a large offset costs no digits, and equal values
    deviate by exactly 0.
    """
    values = np.broadcast_to(values, weights.shape)
    member = weights.argmax(axis=1, keepdims=True)
    shifted = values - np.take_along_axis(values, member, axis=1)
    return shifted - _mean(shifted, weights)[:, None]


def _ranks(values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Sorts once, and then gives each case's rank within each sample."""
    _, place_of_case = np.unique(values, return_inverse=True)
    tally = Tally(place_of_case)

    def ranks(weights: np.ndarray) -> np.ndarray:
        equals = tally(weights)
        last_rank = equals.cumsum(axis=1)
        mean_rank = last_rank - (equals - 1) / 2
        return mean_rank.take(place_of_case, axis=1)

    return ranks
