"""The vectorized statistics against SciPy and against plain loops over the resampled cases."""

import hashlib
import math

import numpy as np
import pytest
from scipy import stats

from evaluation.ranking import samples, wilcoxon
from evaluation.ranking.rule import SCHEMES
from evaluation.ranking.stability import kendall_taus
from tests.evaluation.ranking.fields import CT, MASKS, contender, places, random_field, ranking, scoring

RANDOM = np.random.default_rng(0)
LOSSES = {
    "continuous": RANDOM.normal(np.arange(5)[:, None] / 3, 1, (5, 30)),
    "tied": RANDOM.integers(0, 4, (5, 30)) + np.arange(5.0)[:, None] // 2,
    "wide": RANDOM.lognormal(0, 3, (5, 30)) * np.array([[1e-7], [1], [1e30], [-1], [0]]),
}


def test_resamples_are_the_documented_hash_stream():
    stream = hashlib.shake_256(b"7").digest(8 * 10)
    draws = [int.from_bytes(stream[at : at + 8], "little") % 5 for at in range(0, 80, 8)]
    weights = scoring(MASKS, 5).resamples(7)
    assert weights.shape == (1000, 5)
    assert weights[:2].tolist() == [
        [half.count(case) for case in range(5)] for half in (draws[:5], draws[5:])
    ]


@pytest.mark.parametrize("losses", LOSSES.values(), ids=LOSSES)
def test_resampled_statistics_are_exact(losses):
    weights = scoring(MASKS, 30).resamples(0)[:50]
    drawn = [np.repeat(losses, sample, axis=1) for sample in weights]
    assert samples.means(losses, weights).tolist() == [
        [math.fsum(row) / 30 for row in each] for each in drawn
    ]
    assert (samples.medians(losses, weights) == np.median(drawn, axis=2)).all()
    assert (samples.maxima(losses, weights) == np.max(drawn, axis=2)).all()
    assert (samples.ranks(losses) == stats.rankdata(losses, method="min", axis=1)).all()


def test_the_challenger_example():
    p = wilcoxon.p_values(np.array([[0.2] * 4, [1.0] * 4]))
    assert p[0, 1] == pytest.approx(0.0359, abs=5e-5)


@pytest.mark.parametrize("losses", LOSSES.values(), ids=LOSSES)
def test_p_values_equal_scipys(losses):
    p = wilcoxon.p_values(losses)
    for i, j in np.argwhere(np.eye(5) == 0):
        expected = stats.wilcoxon(
            losses[i], losses[j], zero_method="wilcox", correction=True, alternative="less", method="approx"
        )
        assert p[i, j] == pytest.approx(expected.pvalue, rel=1e-12)


def test_identical_entries_never_differ_significantly():
    assert wilcoxon.p_values(np.ones((2, 9))).tolist() == [[1, 1], [1, 1]]


def test_holm_counts_ordered_pairs():
    p = np.array([[1, 0.01, 0.011], [0.9, 1, 0.04], [0.2, 0.5, 1]])
    assert wilcoxon.holm(p) == pytest.approx(np.array([[1, 0.06, 0.06], [1, 1, 0.16], [0.6, 1, 1]]))


@pytest.mark.parametrize("losses", LOSSES.values(), ids=LOSSES)
def test_wins_follow_from_scipys_pratt_statistic(losses):
    def beats(better, worse):
        if (better == worse).all():
            return False
        ahead, behind = (
            stats.wilcoxon(d, zero_method="pratt", alternative="greater", method="approx").statistic
            for d in (worse - better, better - worse)
        )
        return stats.norm.sf((ahead - behind - 1) / math.sqrt(30 * 31 * 61 / 6)) < 0.05

    for weights in samples.every_case_once(30), scoring(MASKS, 30).resamples(0)[:4]:
        drawn = [np.repeat(losses, sample, axis=1) for sample in weights]
        expected = [[sum(beats(own, other) for other in each) for own in each] for each in drawn]
        assert wilcoxon.wins(losses, weights).tolist() == expected


def test_kendalls_tau_equals_scipys():
    ranks, others = np.array([1, 1, 3, 4, 5, 5]), np.random.default_rng(1).integers(1, 7, (20, 6))
    assert kendall_taus(ranks, others) == pytest.approx([stats.kendalltau(ranks, row)[0] for row in others])


@pytest.mark.parametrize("gap", np.linspace(0, 0.8, 9))
def test_a_statistical_tie_is_a_percentile_interval_that_holds_zero(gap):
    differences = gap + stats.zscore(np.random.default_rng(2).normal(size=30))
    resampled = np.sort(scoring(MASKS, 30).resamples(0) @ differences)
    entries = [contender("a", [5] * 30, 1, CT), contender("b", 5 + differences, 1, CT)]
    assert (places(entries, CT) == {"a": 1, "b": 1}) == (resampled[25] <= 0 <= resampled[974])


@pytest.mark.parametrize("rule", [*({"scheme": scheme} for scheme in SCHEMES), {"tolerance": 0.01}], ids=str)
def test_frequencies_are_those_of_ranking_each_resample(rule, monkeypatch):
    weights = scoring(MASKS, 14).resamples(0)[:30]
    monkeypatch.setattr(samples, "resamples", lambda *design: weights)
    entries = random_field(5, 14)
    entries[3].failures = ["case000"]

    def resampled(entry, sample):
        values = np.repeat([list(case.values()) for case in entry.cases.values()], sample, axis=0)
        return contender(entry.id, *values.T, failures=entry.failures)

    each = [places([resampled(entry, sample) for entry in entries], **rule) for sample in weights]
    for row in ranking(entries, uncertainty=True, **rule).rows:
        ranks = [ranks[row.id] for ranks in each]
        assert row.frequencies == [(rank, ranks.count(rank)) for rank in sorted(set(ranks))]


def test_a_clear_order_is_certain_and_a_close_one_is_not():
    noise = np.random.default_rng(3).normal(size=(3, 40))
    clear = ranking([contender(str(n), 80 - 10 * n + noise[n]) for n in range(3)], uncertainty=True)
    assert [row.interval for row in clear.rows] == [(1, 1), (2, 2), (3, 3)]
    assert clear.uncertainty.tau.mean == 1
    assert clear.uncertainty.significance == {"dice": ["011", "001", "000"]}

    close = ranking(
        [contender(str(n), 80 + stats.zscore(noise[n]) - n / 99) for n in range(3)], uncertainty=True
    )
    assert [row.interval for row in close.rows] == [(1, 3)] * 3
    assert close.uncertainty.tau.mean < 0.3
    assert close.uncertainty.significance == {"dice": ["000"] * 3}


def test_a_lone_entry_has_no_tau():
    lone = ranking(random_field(1, 1), uncertainty=True, ties="statistical")
    assert (lone.rows[0].interval, lone.uncertainty.tau) == ((1, 1), None)


def test_the_seed_sets_the_resamples_and_the_order_of_cases_does_not():
    entries = random_field(4, 10)
    reordered = [entry.model_copy(update={"cases": dict(reversed(entry.cases.items()))}) for entry in entries]
    assert ranking(entries, uncertainty=True) == ranking(reordered, uncertainty=True)
    assert ranking(entries, uncertainty=True) != ranking(entries, uncertainty=True, seed=1)
