import numpy as np
import pytest

from evaluation.problems import Refused
from evaluation.ranking import wording
from evaluation.ranking.order import best_entry, compare, rank
from evaluation.ranking.overall import overall
from evaluation.ranking.rule import SCHEMES, TIES, Rule, alternatives
from tests.evaluation.ranking.fields import (
    CT,
    MASKS,
    contender,
    describe,
    places,
    random_field,
    ranking,
    scoring,
)

# Sidky and Pan, arXiv:2109.09640: RMSE and worst ROI RMSE.
TOP_FIVE = [
    (6.37e-6, 1.11e-4),
    (3.99e-5, 6.95e-4),
    (1.29e-4, 1.39e-3),
    (1.59e-4, 1.71e-3),
    (1.81e-4, 1.24e-3),
]
PUBLISHED = [contender(str(place), [rmse], [roi], CT) for place, (rmse, roi) in enumerate(TOP_FIVE, 1)]


def test_exact_ties_keep_the_published_ct_order():
    rows = ranking(PUBLISHED[::-1], CT, ties="exact").rows
    assert [(row.id, row.rank, row.tie_break) for row in rows] == [(str(n), n, None) for n in range(1, 6)]
    assert [row.score for row in rows] == [rmse for rmse, _ in TOP_FIVE]


def test_a_15_percent_tolerance_swaps_the_last_two_and_says_so():
    rows = ranking(PUBLISHED, CT, tolerance=0.15).rows
    assert [(row.id, row.rank) for row in rows] == [("1", 1), ("2", 2), ("3", 3), ("5", 4), ("4", 5)]
    assert [wording.tie_note(row, CT) for row in rows] == [""] * 3 + ["Tie broken by Worst ROI RMSE"] * 2


def test_true_ties_share_a_rank_whatever_the_order_of_summing():
    values = [0.1, 0.2, 0.3]
    assert np.mean(values) != np.mean(values[::-1])
    entries = [contender("late", values), contender("later", values[::-1]), contender("last", [0.1] * 3)]
    assert [(row.id, row.rank, row.tie_break) for row in ranking(entries).rows] == [
        ("late", 1, None),
        ("later", 1, None),
        ("last", 3, None),
    ]


def test_ties_are_with_the_leader_and_do_not_chain():
    entries = [
        contender(id, [rmse], [roi], CT) for id, rmse, roi in [("a", 100, 3), ("b", 109, 2), ("c", 118, 1)]
    ]
    assert places(entries, CT, tolerance=0.1) == {"b": 1, "a": 2, "c": 3}
    assert places(entries, CT, tolerance=0.1, tie_breakers=[]) == {"a": 1, "b": 1, "c": 3}


def test_all_who_share_a_place_are_told_of_its_tie_break():
    entries = [contender(str(n), [1], [roi], CT) for n, roi in enumerate([5, 5, 5, 7])]
    assert [(row.rank, row.tie_break) for row in ranking(entries, CT).rows] == [
        (rank, "worst_roi_rmse") for rank in (1, 1, 1, 4)
    ]


def test_a_tolerance_runs_downwards_where_higher_is_better():
    entries = [contender("a", [100], [3]), contender("b", [90.5], [2]), contender("c", [89.5], [1])]
    assert places(entries, tolerance=0.1) == {"b": 1, "a": 2, "c": 3}


def test_statistical_ties_are_paired():
    difficulty = np.linspace(1, 9, 40)
    entries = [
        contender("a", difficulty, 3, CT),
        contender("noisy", difficulty + 0.01 + np.resize([1, -1], 40), 2, CT),
        contender("steadily worse", difficulty + 0.02, 1, CT),
    ]
    assert places(entries, CT) == {"noisy": 1, "a": 2, "steadily worse": 3}


def test_the_worst_roi_is_a_maximum_over_cases():
    entries = [contender("spike", [1, 1], [0, 5], CT), contender("even", [1, 1], [4, 4], CT)]
    assert [(row.id, row.values["worst_roi_rmse"]) for row in ranking(entries, CT).rows] == [
        ("even", 4),
        ("spike", 5),
    ]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"scheme": "mean"}, [("b", 80), ("a", 68.25), ("c", 50)]),
        ({"scheme": "median"}, [("a", 90.5), ("b", 80), ("c", 50)]),
        ({"scheme": "mean_rank"}, [("a", 1.5), ("b", 1.75), ("c", 2.75)]),
        ({"metrics": ["dice", "msd"]}, [("a", 1.5), ("b", 2), ("c", 2.5)]),
    ],
)
def test_schemes(rule, expected):
    entries = [contender("a", [90, 91, 92, 0], 1), contender("b", [80] * 4, 3), contender("c", [50] * 4, 2)]
    assert [(row.id, row.score) for row in ranking(entries, **rule).rows] == expected


def test_significant_wins_count_the_entries_beaten():
    base = np.arange(12.0)
    entries = [
        contender("a", base * 1.01 + 10),
        contender("b", base + 10 + np.resize([1, -1], 12)),
        contender("c", base / 2),
    ]
    rows = ranking(entries, scheme="significant_wins").rows
    assert [(row.id, row.score, row.rank) for row in rows] == [("a", 1, 1), ("b", 1, 1), ("c", 0, 3)]


@pytest.mark.parametrize("ties", TIES)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_baselines_are_unranked_and_move_nobody(scheme, ties):
    teams = random_field(4, 12)
    baselines = [contender(id, [dice] * 12, baseline=True) for id, dice in [("low", 1), ("high", 99)]]
    rows = ranking(baselines + teams, scheme=scheme, ties=ties).rows
    assert [(row.id, row.rank) for row in (rows[0], rows[-1])] == [("high", None), ("low", None)]
    assert rows[1:-1] == ranking(teams, scheme=scheme, ties=ties).rows


def test_an_entry_with_failures_loses_its_ties_and_is_told():
    entries = [
        contender("failed", [100] * 19 + [0], 1, failures=["case019"]),
        contender("close", [94] * 20, 2),
        contender("far", [60] * 20, 2),
    ]
    assert places(entries) == {"failed": 1, "close": 2, "far": 3}
    rows = ranking(entries, tolerance=0.05).rows
    assert [(row.id, row.lost_ties) for row in rows] == [("close", False), ("failed", True), ("far", False)]


def test_an_incomplete_result_is_refused():
    with pytest.raises(Refused, match="whole and short do not have 'dice' for the same cases"):
        ranking([contender("whole", [1, 2, 3]), contender("short", [9, 9])])


def test_no_entries_make_an_empty_board():
    assert rank([], Rule().resolve(describe(MASKS, 3)), scoring(MASKS, 3), uncertainty=True).rows == []


def test_compare_gives_each_rules_ranks():
    entries, description = random_field(6, 15), describe(MASKS, 15)
    rules = alternatives(Rule().resolve(description), description)
    expected = [{row.id: row.rank for row in rank(entries, rule, scoring(MASKS, 15)).rows} for rule in rules]
    assert compare(entries, rules, scoring(MASKS, 15)) == expected


@pytest.mark.parametrize("ties", TIES)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_teams_best_entry_is_the_first_of_its_best(scheme, ties):
    entries = [contender("poor", [89.9] * 3, 0), contender("best", [90] * 3), contender("again", [90] * 3)]
    rule = Rule(scheme=scheme, ties=ties).resolve(describe(MASKS, 3))
    assert best_entry(entries, rule, scoring(MASKS, 3)).id == "best"


def test_overall_places_a_skipped_task_behind_all_who_entered():
    rows = overall({"head": {"a": 1, "b": 2, "c": 3}, "femur": {"c": 1, "d": 2}, "abdomen": {}})
    assert [(row.team, row.rank, row.mean_rank, row.skipped) for row in rows] == [
        ("a", 1, 2, ["femur"]),
        ("c", 1, 2, []),
        ("b", 3, 2.5, ["femur"]),
        ("d", 4, 3, ["head"]),
    ]
    assert overall({"head": {}}) == []
