"""Small hand-made fields of entries."""

from datetime import UTC, datetime

import numpy as np

from evaluation.ranking.order import rank
from evaluation.ranking.records import Contender
from evaluation.ranking.rule import Rule
from evaluation.ranking.scoring import Scoring
from evaluation.ranking.snapshot import Entry, Snapshot
from evaluation.results import Description, Format, Metric

NOW = datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC)
CT = [
    Metric(key="rmse", label="RMSE", higher_is_better=False),
    Metric(key="worst_roi_rmse", label="Worst ROI RMSE", higher_is_better=False, over_cases="max"),
]
MASKS = [
    Metric(key="dice", label="Dice", unit="%", higher_is_better=True),
    Metric(key="msd", label="MSD", unit="mm", higher_is_better=False),
]


def case_names(cases):
    return [f"case{number:03}" for number in range(cases)]


def describe(metrics, cases):
    kind = "reconstruction" if metrics is CT else "segmentation"
    return Description(
        format=Format(kind=kind, options={}, cases=case_names(cases)),
        metrics=metrics,
        rank_by=metrics[0].key,
        tie_breakers=[metrics[1].key],
        statistical_ties=metrics is CT and cases >= 10,
        can_fail=metrics is not CT,
    )


def scoring(metrics, cases):
    return Scoring.of(describe(metrics, cases))


def contender(id, first, second=1.0, metrics=MASKS, **fields):
    """`first` and `second` are the per-case values of the two metrics."""
    pairs = np.column_stack(np.broadcast_arrays(first, second)).tolist()
    cases = {
        case: {metric.key: value for metric, value in zip(metrics, pair, strict=True)}
        for case, pair in zip(case_names(len(pairs)), pairs, strict=True)
    }
    return Contender(id=id, cases=cases, **fields)


def ranking(entries, metrics=MASKS, /, uncertainty=False, **rule):
    resolved = Rule(**rule).resolve(describe(metrics, len(entries[0].cases)))
    return rank(entries, resolved, scoring(metrics, len(entries[0].cases)), uncertainty=uncertainty)


def places(entries, metrics=MASKS, /, **rule):
    return {row.id: row.rank for row in ranking(entries, metrics, **rule).rows}


def random_field(teams, cases, seed=0, metrics=MASKS):
    random = np.random.default_rng(seed)
    return [
        contender(f"team{n}", random.normal(80 + n / 2, 4, cases), random.gamma(3, size=cases), metrics)
        for n in range(teams)
    ]


def snapshot(contenders, metrics=MASKS, rule=None, **fields):
    entries = [Entry(**dict(each), team=each.id, confirmed_at=NOW) for each in contenders]
    return Snapshot.freeze(
        describe(metrics, len(contenders[0].cases) if contenders else 3),
        rule or Rule(),
        entries,
        challenge="Test challenge",
        task="Test task",
        phase="Test",
        frozen_at=NOW,
        evaluator_version="1",
        reference_sha256="0" * 64,
        **fields,
    )
