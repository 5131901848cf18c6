"""Ranking by a metric of the whole set, with gaps, by patient, and with the observations kept secret."""

import json
import re

import numpy as np
import pytest

from evaluation import Options, secrecy
from evaluation.problems import Refused
from evaluation.ranking import revealed, scoring
from evaluation.ranking.order import rank
from evaluation.ranking.records import Contender
from evaluation.ranking.rule import SCHEMES, TIES, Rule, alternatives
from evaluation.ranking.scoring import Scoring
from evaluation.ranking.snapshot import Entry, Publication, Snapshot, content_hash
from evaluation.ranking.verify import verify
from evaluation.reducers import of_sums
from evaluation.results import Agreement, Description, Format, Metric, Result, Summary
from tests.evaluation.ranking.fields import NOW, case_names

CASES = case_names(40)
SEED = "a secret"
METRICS = [
    Metric(key="rmse", label="RMSE", higher_is_better=False, over_cases="set"),
    Metric(key="closeness", label="Closeness", higher_is_better=True),
]
DESCRIPTION = Description(
    format=Format(kind="test", options={}, cases=CASES), metrics=METRICS, rank_by="rmse", is_secret=True
)


class Kind:
    Options = Options

    @staticmethod
    def reducers(options):
        return {"rmse": of_sums(lambda own: [own["error"] ** 2, 1], lambda total, n: np.sqrt(total / n))}


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    monkeypatch.setattr(scoring, "evaluator_class", lambda kind: Kind)


def entry(name, errors, **fields):
    observations = {"error": list(errors), "closeness": (10 - np.abs(errors)).tolist()}
    return Entry(id=name, team=name, observations=observations, **fields)


def entries():
    random = np.random.default_rng(1)
    errors = random.normal(size=40)
    return [
        entry("a little worse", errors * (1 + 1e-7)),
        entry("best", errors),
        entry("the same", errors),
        entry("noisy", errors + random.normal(0, 0.5, 40)),
        entry("poor", errors * 3),
        entry("baseline", errors * 2, baseline=True),
    ]


def frozen(rule, seed=SEED):
    facts = {"challenge": "C", "task": "T", "phase": "P", "evaluator_version": "1", "reference_sha256": "0"}
    return Snapshot.freeze(DESCRIPTION, rule, entries(), seed, frozen_at=NOW, **facts)


def written(tmp_path, snapshot, change=None):
    document = json.loads(Publication.of(snapshot, version=1, published_at=NOW).model_dump_json())
    if change:
        change(document["snapshot"])
        document["content_hash"] = content_hash(document)
    (tmp_path / "publication.json").write_text(json.dumps(document))
    return tmp_path / "publication.json"


def observations(tmp_path, seed=SEED, of=None):
    (tmp_path / "observations.jsonl").write_bytes(
        b"".join(revealed.lines(Scoring.of(DESCRIPTION, seed), of or entries()))
    )
    return tmp_path / "observations.jsonl"


def test_a_metric_of_the_whole_set_ranks_with_intervals_from_its_resamples():
    snapshot = frozen(Rule(), seed="")
    weights = Scoring.of(DESCRIPTION).resamples(0)
    ranked = [each for each in entries() if not each.baseline]
    squares = np.array([each.observations["error"] for each in ranked]) ** 2
    resampled = np.sqrt(weights @ squares.T / 40)
    for index, each in enumerate(ranked):
        (row,) = [row for row in snapshot.ranking.rows if row.id == each.id]
        assert row.score == pytest.approx(np.sqrt(squares[index].mean()), rel=1e-12)
        ranks = np.sort(1 + (resampled < resampled[:, [index]] * (1 - 1e-12)).sum(axis=1))
        assert row.interval == (ranks[25], ranks[-26])
    uncertainty = snapshot.ranking.uncertainty
    assert uncertainty.by_bootstrap == ["rmse"]
    assert [line[-1] for line in uncertainty.significance["rmse"]] == ["1", "1", "1", "1", "0"]


@pytest.mark.parametrize("scheme", ["median", "mean_rank", "significant_wins"])
def test_schemes_that_need_cases_are_refused_by_name(scheme):
    with pytest.raises(Refused, match=f"The scheme {scheme} needs a value for each case, and rmse"):
        Rule(scheme=scheme).resolve(DESCRIPTION)
    for rule in alternatives(Rule(scheme=scheme, metrics=["closeness"]).resolve(DESCRIPTION), DESCRIPTION):
        rule.as_rule().resolve(DESCRIPTION)


def test_patients_are_drawn_whole_and_classes_keep_their_sizes():
    patients = [number // 2 for number in range(40)]
    classes = [int(number < 6) for number in range(40)]
    weights = Scoring("test", {}, METRICS, CASES, patients, classes).resamples(0)
    assert (weights[:, 0::2] == weights[:, 1::2]).all()
    assert (weights[:, :6].sum(axis=1) == 6).all() and (weights.sum(axis=1) == 40).all()
    assert weights.mean(axis=0) == pytest.approx(1, abs=0.15) and weights.std(axis=0).min() > 0.7


@pytest.mark.parametrize("scheme", SCHEMES)
def test_cases_without_a_value_are_left_out(scheme):
    random = np.random.default_rng(2)
    values = random.normal([[1], [0], [3]], 1, (3, 20)).tolist()
    rule = Rule(scheme=scheme, metrics=["closeness"]).resolve(DESCRIPTION)

    def rows(gap, cases):
        field = [Contender(id=str(k), observations={"closeness": own + gap}) for k, own in enumerate(values)]
        return rank(field, rule, Scoring("test", {}, METRICS[1:], cases)).rows

    assert rows([None] * 20, CASES) == rows([], CASES[:20])


def test_a_sealed_publication_holds_no_case_no_seed_and_no_fifth_digit(tmp_path):
    snapshot = frozen(Rule())
    assert [(row.id, row.rank) for row in snapshot.ranking.rows] == [
        ("best", 1),
        ("the same", 1),
        ("a little worse", 3),
        ("noisy", 4),
        ("baseline", None),
        ("poor", 5),
    ]
    assert snapshot.ranking.rows[0].score == snapshot.ranking.rows[2].score
    text = snapshot.model_dump_json(exclude={"ranking": {"uncertainty"}})
    assert "case0" not in text and SEED not in text
    assert all(len(digits.strip("0.").replace(".", "")) <= 4 for digits in re.findall(r"\d+\.\d+", text))
    # The public seed would let anyone solve the resampled scores for the cases.
    assert frozen(Rule(seed=5)).entries == snapshot.entries != frozen(Rule(), "another").entries


@pytest.mark.parametrize("ties", TIES)
@pytest.mark.parametrize(
    "rule", [{"tie_breakers": ["closeness"]}, *({"scheme": s, "metrics": ["closeness"]} for s in SCHEMES)]
)
def test_a_sealed_publication_verifies_and_equals_the_live_board(tmp_path, rule, ties):
    snapshot = frozen(Rule(ties=ties, **rule))
    assert verify(written(tmp_path, snapshot), observations(tmp_path)).problems == []
    assert rank(entries(), snapshot.rule, Scoring.of(DESCRIPTION, SEED), uncertainty=True) == snapshot.ranking


def test_a_false_rank_is_found_without_the_observations(tmp_path):
    path = written(tmp_path, frozen(Rule()), lambda snapshot: snapshot["ranking"]["rows"][2].update(rank=1))
    assert "does not follow from the resampled scores" in str(verify(path).problems[0])


def test_false_scores_and_another_seed_are_found_with_them(tmp_path):
    path = written(tmp_path, frozen(Rule()))
    true = entries()
    true[3].observations["error"][0] += 0.5
    problems = verify(path, observations(tmp_path, of=true)).problems
    assert "noisy: the published scores do not follow from the observations" in map(str, problems)
    assert "another seed" in str(verify(path, observations(tmp_path, "another")).problems[0])
    with pytest.raises(Refused, match="no observations of baseline"):
        verify(path, observations(tmp_path, of=true[:-1]))
    with pytest.raises(Refused, match="not a file of observations"):
        verify(path, path)


def in_first_entry(*path, value):
    def change(snapshot):
        *outer, last = ["entries", 0, *path]
        for key in outer:
            snapshot = snapshot[key]
        snapshot[last] = value

    return change


def show_a_better_score(snapshot):
    snapshot["entries"][0]["sealed"]["scores"]["rmse"] = 0.5
    for row in snapshot["ranking"]["rows"]:
        if row["id"] == snapshot["entries"][0]["id"]:
            row["values"]["rmse"] = 0.5


def empty_every_entry(snapshot):
    for each in snapshot["entries"]:
        del each["observations"]["closeness"]


@pytest.mark.parametrize(
    "seed, change, words",
    [
        (SEED, show_a_better_score, "contradict"),
        (SEED, in_first_entry("sealed", "series", "rmse", "places", 7, value=10**12), "contradict"),
        (SEED, in_first_entry("sealed", "series", "closeness", "scores", 7, value=99), "contradict"),
        (SEED, in_first_entry("sealed", "failure_count", value=-1), "failure_count"),
        (SEED, in_first_entry("sealed", "failure_count", value=41), "more failures than"),
        (SEED, lambda snapshot: snapshot["rule"].update(metrics=["\ud800"]), "damaged"),
        ("", lambda snapshot: snapshot.update(case_count=400), "case_count"),
        ("", lambda snapshot: snapshot["metrics"].append(snapshot["metrics"][0]), "each metric"),
        ("", in_first_entry("observations", "closeness", value=[9.0]), "for each case"),
        ("", in_first_entry("observations", "error", value=[0.0] * 41), "do not fit"),
        ("", lambda snapshot: snapshot["metrics"][1].update(over_cases="set"), "do not fit"),
        ("", empty_every_entry, "No entry has"),
    ],
)
def test_a_publication_at_odds_with_itself_is_refused_though_its_hash_holds(tmp_path, seed, change, words):
    with pytest.raises(Refused, match=words):
        verify(written(tmp_path, frozen(Rule(tie_breakers=["closeness"]), seed), change))


@pytest.mark.parametrize(
    "change, words",
    [
        (lambda snapshot: snapshot.update(case_count=400), "number of cases"),
        (lambda snapshot: snapshot["entries"][-1]["sealed"]["series"].pop("closeness"), "baseline: the"),
    ],
)
def test_the_observations_show_what_else_was_changed(tmp_path, change, words):
    path = written(tmp_path, frozen(Rule(tie_breakers=["closeness"])), change)
    (problem,) = verify(path, observations(tmp_path)).problems
    assert words in str(problem)


def sealed_rows(rule, **columns):
    field = [Contender(id=name, observations=own) for name, own in columns.items()]
    return rank(field, rule.resolve(DESCRIPTION), Scoring.of(DESCRIPTION, SEED)).rows


def constant(closeness, error):
    return {"closeness": [closeness] * 40, "error": [error] * 40}


def test_a_sealed_score_of_nothing_is_zero():
    rows = sealed_rows(Rule(metrics=["closeness"]), some=constant(5, 1), none=constant(0, 1))
    assert [row.score for row in rows] == [5, 0]


def test_a_sealed_score_at_the_very_end_of_the_tolerance_ties():
    rule = Rule(metrics=["closeness"], tie_breakers=["rmse"], tolerance=0.25)
    rows = sealed_rows(rule, ahead=constant(80, 2), within=constant(60, 1), beyond=constant(59.99, 0))
    assert [row.id for row in rows] == ["within", "ahead", "beyond"]


def groups(**sizes):
    return {name: {"rmse": Summary(mean=1.23456, sd=None, n=size)} for name, size in sizes.items()}


def test_a_team_is_told_of_no_small_subgroup_not_even_by_subtraction():
    description = DESCRIPTION.model_copy(deep=True)
    description.format.cases = case_names(100)
    result = Result(
        kind="test",
        evaluator_version="1",
        options={},
        scores={"rmse": 0.987654},
        cases={"case001": {"closeness": 1}},
        observations={"error": [1.0]},
        strata={
            "sex": groups(f=80, m=20),
            "site": groups(a=60, b=39, c=1),
            "scanner": groups(x=70, y=15, z=15),
            "rare": groups(no=99, yes=1),
        },
    )
    told = secrecy.without_cases(result, description)
    assert {column: list(own) for column, own in told.strata.items()} == {
        "sex": ["f", "m"],
        "site": ["a"],
        "scanner": ["x"],
    }
    assert told.scores == {"rmse": 0.9877} and told.strata["sex"]["m"]["rmse"].mean == 1.235
    assert "case0" not in told.model_dump_json() and not told.observations


@pytest.mark.parametrize("failed", [0, 35])
def test_neither_failures_nor_cases_without_a_value_hide_a_small_subgroup(failed):
    """Of 120 cases, 85 have a value. Both groups and the whole would give the score of one case."""
    description = DESCRIPTION.model_copy(deep=True)
    description.format.cases = case_names(120)
    result = Result(
        kind="test",
        evaluator_version="1",
        options={},
        scores={"rmse": 1},
        cases={case: {"rmse": 1} for case in case_names(85)},
        failures=case_names(120)[85 : 85 + failed],
        strata={"site": groups(a=50, b=34, c=1), "scanner": groups(x=50, y=35)},
    )
    told = secrecy.without_cases(result, description).strata
    assert [name for name, own in told["site"].items() if "rmse" in own] == ["a"]
    assert list(told["scanner"]) == ["x", "y"]


@pytest.mark.parametrize(("n", "bias"), [(1, None), (4, None), (5, 3.142)])
def test_agreement_over_a_few_cases_is_withheld(n, bias):
    agreement = {"HC": {"all": Agreement(n=n, bias=3.14159, sd=None, lower=None, upper=None)}}
    result = Result(kind="test", evaluator_version="1", options={}, scores={}, cases={}, agreement=agreement)
    assert secrecy.without_experts(result).agreement["HC"]["all"].bias == bias
