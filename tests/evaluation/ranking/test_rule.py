import subprocess
import sys

import pytest
from pydantic import ValidationError

from evaluation.problems import Refused
from evaluation.ranking import wording
from evaluation.ranking.rule import SCHEMES, TIES, Rule, alternatives
from tests.evaluation.ranking.fields import CT, MASKS, describe


@pytest.mark.parametrize(
    ("metrics", "cases", "rule", "ties"),
    [
        (CT, 10, {}, "statistical"),
        (CT, 9, {}, "exact"),
        (MASKS, 90, {}, "exact"),
        (CT, 100, {"scheme": "median"}, "exact"),
        (CT, 100, {"tolerance": 0.15}, "tolerance"),
        (CT, 100, {"ties": "exact"}, "exact"),
    ],
)
def test_default_tie_rule(metrics, cases, rule, ties):
    assert Rule(**rule).resolve(describe(metrics, cases)).ties == ties


def test_defaults_come_from_the_reference():
    rule = Rule.model_validate({}).resolve(describe(MASKS, 5))
    assert (rule.scheme, rule.metrics, rule.tie_breakers) == ("mean", ["dice"], ["msd"])
    assert rule.as_rule().resolve(describe(MASKS, 5)) == rule
    assert Rule(metrics=["msd"]).resolve(describe(MASKS, 5)).tie_breakers == []
    assert Rule(tie_breakers=[]).resolve(describe(MASKS, 5)).tie_breakers == []


def test_unknown_metrics_are_all_named():
    with pytest.raises(Refused) as refusal:
        Rule(metrics=["rmse"], tie_breakers=["hd"]).resolve(describe(MASKS, 5))
    assert [(problem.found, problem.expected) for problem in refusal.value.problems] == [
        ("rmse", "one of dice, msd"),
        ("hd", "one of dice, msd"),
    ]


@pytest.mark.parametrize(
    "rule",
    [
        {"sceme": "mean"},
        {"scheme": "best"},
        {"metrics": []},
        {"metrics": ["dice", "dice"]},
        {"tolerance": 15},
        {"tolerance": float("nan")},
        {"ties": "exact", "tolerance": 0.1},
        {"seed": -1},
    ],
)
def test_bad_rules_are_errors(rule):
    with pytest.raises(ValidationError):
        Rule.model_validate(rule)


def test_alternatives_cover_every_choice_under_names_of_their_own():
    description = describe(CT, 100)
    chosen = Rule().resolve(description)
    rules = alternatives(chosen, description)
    assert rules[0] == chosen
    assert {rule.scheme for rule in rules} == set(SCHEMES)
    assert {rule.ties for rule in rules} == set(TIES)
    assert all(rule.as_rule().resolve(description) == rule for rule in rules)
    assert len({wording.short_name(rule, CT) for rule in rules}) == len(rules)


def test_statement_follows_the_settings():
    rule = Rule(tolerance=0.15).resolve(describe(CT, 100))
    assert wording.statement(rule, CT, failures=False) == (
        "Entries are ranked by mean RMSE (lower is better) over all cases. Going down the list, entries "
        "tie with the best one not yet placed while their score is within 15% of its score. Tied entries are "
        "ordered by Worst ROI RMSE (lower is better), and share a rank if still equal."
    )


def test_what_the_site_stores_and_shows_loads_without_numpy():
    modules = "evaluation.ranking.snapshot, evaluation.ranking.wording, evaluation.report.numbers"
    more = "evaluation.ranking.overall, evaluation.report.spreadsheet"
    code = f"import sys, {modules}, {more}; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
