"""Blanking a case must never improve a rank, under any scheme and any tie rule."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from evaluation.ranking.overall import overall
from evaluation.ranking.rule import SCHEMES, TIES
from tests.evaluation.ranking.fields import case_names, contender, places

DIAGONAL = 12


def entries_of(dice, msd, blank):
    names = np.array(case_names(dice.shape[1]))
    return [
        contender(str(n), np.where(b, 0, d), np.where(b, DIAGONAL, m), failures=names[b].tolist())
        for n, (d, m, b) in enumerate(zip(dice, msd, blank, strict=True))
    ]


@st.composite
def fields(draw):
    """Few distinct values, close to the worst ones: that is where ties form and a blank costs least."""
    shape = draw(st.tuples(st.integers(2, 6), st.integers(1, 12)))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    dice = random.integers(1, draw(st.sampled_from([3, 6, 30])), shape) + random.integers(0, 3, (shape[0], 1))
    msd = random.integers(0, 4, shape) + random.integers(0, 9, (shape[0], 1))
    blank = random.random(shape) < draw(st.sampled_from([0, 0.03, 0.2]))
    return dice, msd, blank


@pytest.mark.parametrize("metrics", [["dice"], ["dice", "msd"]], ids="+".join)
@pytest.mark.parametrize("ties", TIES)
@pytest.mark.parametrize("scheme", SCHEMES)
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    field=fields(), tolerance=st.sampled_from([0.05, 0.2, 0.5]), tie_breakers=st.sampled_from([["msd"], []])
)
def test_blanking_never_improves_a_rank(scheme, ties, metrics, field, tolerance, tie_breakers):
    dice, msd, blank = field
    rule = {"scheme": scheme, "ties": ties, "metrics": metrics, "tie_breakers": tie_breakers}
    rule["tolerance"] = tolerance if ties == "tolerance" else None
    before = places(entries_of(dice, msd, blank), **rule)
    for team, values in enumerate(dice):
        blanked = blank.copy()
        blanked[team, np.where(blank[team], np.inf, values).argmin()] = True
        assert places(entries_of(dice, msd, blanked), **rule)[str(team)] >= before[str(team)]


# In each of these fields the plain form of the rule rewards a blank: it moves the entry into an easier group
# of ties, or it reorders two other entries in one metric.
@pytest.mark.parametrize(
    ("rule", "dice", "msd", "team"),
    [
        (
            {"ties": "statistical"},
            [[5, 3, 5], [3, 6, 2], [6, 7, 6], [3, 2, 3], [4, 6, 2], [3, 6, 4]],
            [[8, 10, 10], [0, 2, 2], [5, 4, 7], [1, 4, 2], [11, 10, 9], [6, 8, 8]],
            5,
        ),
        (
            {"scheme": "median", "ties": "statistical"},
            [[11, 26], [16, 6], [17, 9]],
            [[4, 3], [1, 1], [4, 2]],
            0,
        ),
        (
            {"metrics": ["dice", "msd"], "ties": "statistical"},
            [[22, 19, 21], [4, 9, 21], [19, 17, 22]],
            [[7, 7, 8], [2, 5, 3], [9, 8, 7]],
            1,
        ),
        (
            {"scheme": "mean_rank", "metrics": ["dice", "msd"]},
            [[10, 10, 11], [1, 25, 10], [31, 23, 28]],
            [[1, 0, 0], [8, 6, 9], [8, 9, 9]],
            2,
        ),
    ],
)
def test_fields_that_tempt_a_blank(rule, dice, msd, team):
    dice, msd = np.array(dice), np.array(msd)
    blank = np.zeros(dice.shape, dtype=bool)
    before = places(entries_of(dice, msd, blank), **rule)[str(team)]
    blank[team, dice[team].argmin()] = True
    assert places(entries_of(dice, msd, blank), **rule)[str(team)] >= before


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(scores=arrays(int, (3, 5), elements=st.integers(0, 4)), task=st.integers(0, 2))
def test_skipping_a_task_never_improves_the_overall_rank(scores, task):
    def place(scores):  # a score of 0 is a skipped task
        tasks = {
            str(t): {str(team): 1 + int((row > score).sum()) for team, score in enumerate(row) if score}
            for t, row in enumerate(scores)
        }
        return next((row.rank for row in overall(tasks) if row.team == "0"), len(scores.T) + 1)

    skipped = scores.copy()
    skipped[task, 0] = 0
    assert place(skipped) >= place(scores)
