"""A weighted reducer must equal the plain statistic of the cases, each repeated by its weight."""

import doctest

import numpy as np
import pytest
from scipy import stats

from evaluation import reducers, secrecy
from evaluation.reducers import Tally, blend, macro, of_curve, of_sums, quantile, reduce, sums

RANDOM = np.random.default_rng(0)
CASES = 60
COLUMNS = {
    "score": RANDOM.integers(0, 12, CASES) / 11,  # many ties
    "sick": (RANDOM.random(CASES) < 0.4).astype(float),
    "error": RANDOM.normal(size=CASES),
}
WEIGHTS = np.vstack([np.ones(CASES), RANDOM.integers(0, 2, (5, CASES)), RANDOM.poisson(1, (40, CASES))])
WEIGHTS = WEIGHTS.astype(np.uint8)


def plainly(statistic, columns=COLUMNS):
    return [
        statistic(**{name: np.repeat(column, sample) for name, column in columns.items()})
        for sample in WEIGHTS
    ]


def area(curve):
    below = curve.negatives[:, None] - (curve.false_before + curve.false) / 2
    return (curve.hits * below).sum(axis=1) / (curve.positives * curve.negatives)


def mann_whitney(score, sick, **_):
    positives, negatives = score[sick == 1], score[sick == 0]
    return stats.mannwhitneyu(positives, negatives).statistic / (len(positives) * len(negatives))


AUC = of_curve(lambda columns: (columns["score"], columns["sick"]), area)
RMSE = of_sums(lambda columns: [columns["error"] ** 2, 1], lambda squares, n: np.sqrt(squares / n))


def test_a_function_of_a_sorted_list():
    assert reduce(AUC, COLUMNS, WEIGHTS) == pytest.approx(plainly(mann_whitney), rel=1e-12)


def test_a_function_of_sums():
    expected = plainly(lambda error, **_: np.sqrt(np.mean(error**2)))
    assert reduce(RMSE, COLUMNS, WEIGHTS) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("share", [0, 0.25, 0.5, 0.95, 1])
def test_a_quantile_leaves_out_the_cases_without_a_value(share):
    columns = {"error": np.where(COLUMNS["sick"], np.nan, COLUMNS["error"])}
    expected = plainly(lambda error: np.nanquantile(error, share), columns)
    assert reduce(quantile("error", share), columns, WEIGHTS) == pytest.approx(expected, rel=1e-12)


def test_a_weighted_mean_of_metrics():
    expected = (3 * reduce(AUC, COLUMNS, WEIGHTS) + reduce(RMSE, COLUMNS, WEIGHTS)) / 4
    assert reduce(blend([(AUC, 3), (RMSE, 1)]), COLUMNS, WEIGHTS) == pytest.approx(expected)


def test_a_tally():
    groups = (COLUMNS["score"] * 3).astype(int)
    expected = plainly(lambda groups: np.bincount(groups, minlength=4).tolist(), {"groups": groups})
    assert Tally(groups)(WEIGHTS).tolist() == expected


def test_what_a_sample_leaves_undefined_is_nan_and_a_macro_mean_skips_it():
    healthy = (COLUMNS["sick"] == 0).astype(np.uint8)[None]
    assert np.isnan(reduce(AUC, COLUMNS, healthy)).all()
    assert np.isnan(reduce(quantile("error", 0.5), COLUMNS, 0 * healthy)).all()
    assert reduce(macro([AUC, RMSE]), COLUMNS, healthy) == reduce(RMSE, COLUMNS, healthy)


def test_values_that_differ_only_by_rounding_tie():
    def constant(value):
        return lambda columns: lambda weights: np.array([value])

    assert 0.1 + 0.2 != 0.3
    assert reduce(constant(0.1 + 0.2), {}, WEIGHTS[:1]) == reduce(constant(0.3), {}, WEIGHTS[:1])


@pytest.mark.parametrize("module", [reducers, sums, secrecy])
def test_the_examples_in_the_docstrings(module):
    outcome = doctest.testmod(module)
    assert outcome.attempted and not outcome.failed
