"""Rank the entries of one task, and choose a team's best."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from evaluation.results import Metric

from . import samples
from .records import Contender, Ranking, Row
from .rule import ResolvedRule
from .schemes import Field
from .stability import add_uncertainty
from .ties import Judge, Places

C = TypeVar("C", bound=Contender)


def rank(
    entries: Sequence[Contender], rule: ResolvedRule, metrics: Sequence[Metric], *, uncertainty: bool = False
) -> Ranking:
    """Entries with equal scores keep the order given, so give the earliest first. Baselines move nobody."""
    ranking = Ranking(rows=[])
    if ranked := [entry for entry in entries if not entry.baseline]:
        judge = Judge(Field(ranked, metrics), rule)
        places = judge.places(samples.every_case_once(len(judge.field.cases)))
        order = np.lexsort((places.scores[0], places.ranks[0])).tolist()
        ranking.rows = _ranked_rows(ranked, judge, places, order)
        if uncertainty:
            ranking.uncertainty = add_uncertainty(judge, ranking.rows, order)
    if baselines := [entry for entry in entries if entry.baseline]:
        _insert_baselines(ranking.rows, baselines, rule, Field(baselines, metrics))
    return ranking


def compare(
    entries: Sequence[Contender], rules: Sequence[ResolvedRule], metrics: Sequence[Metric]
) -> list[dict[str, int]]:
    """Each entry's rank under each rule, by id. Baselines are left out."""
    ranked = [entry for entry in entries if not entry.baseline]
    if not ranked:
        return [{} for _ in rules]
    field = Field(ranked, metrics)
    weights = samples.every_case_once(len(field.cases))
    ids = [entry.id for entry in ranked]
    return [
        dict(zip(ids, Judge(field, rule).places(weights).ranks[0].tolist(), strict=True)) for rule in rules
    ]


def best_entry(entries: Sequence[C], rule: ResolvedRule, metrics: Sequence[Metric]) -> C:
    """The best of one team's entries, or the first of equals.

    Other teams play no part, so their entries never change which one counts: the schemes that compare entries
    case by case give way to the mean, and near ties to exact ones.
    """
    if len(entries) == 1:
        return entries[0]
    scheme = "median" if rule.scheme == "median" else "mean"
    own = rule.model_copy(update={"scheme": scheme, "ties": "exact", "tolerance": None})
    field = Field(entries, metrics)
    return entries[int(Judge(field, own).places(samples.every_case_once(len(field.cases))).ranks.argmin())]


def _values(field: Field) -> list[dict[str, float]]:
    weights = samples.every_case_once(len(field.cases))
    columns = [(field.over_cases(key, weights)[0] * field.sign(key) + 0.0).tolist() for key in field.metrics]
    return [dict(zip(field.metrics, values, strict=True)) for values in zip(*columns, strict=True)]


def _ranked_rows(entries: list[Contender], judge: Judge, places: Places, order: list[int]) -> list[Row]:
    scores, groups = places.scores[0], places.groups[0]
    shown, values = judge.field.shown(judge.rule, scores), _values(judge.field)
    rows = {
        i: Row(id=entries[i].id, rank=places.ranks[0, i], score=shown[i], values=values[i]) for i in order
    }

    # A tie-breaker decided a place if it sets that place apart from the next one in the same group.
    holders = {rows[i].rank: i for i in sorted(order, key=lambda i: groups[i])}
    decided: dict[int | None, str] = {}
    for (upper, i), (lower, j) in pairwise(holders.items()):
        if groups[i] == groups[j]:
            breakers = zip(judge.rule.tie_breakers, places.tie_breakers, strict=True)
            decided[lower] = next(key for key, breaker in breakers if breaker[0, i] != breaker[0, j])
            decided.setdefault(upper, decided[lower])

    worst_ahead = np.maximum.accumulate(scores[order])
    for i, worst in zip(order, worst_ahead, strict=True):
        rows[i].tie_break = decided.get(rows[i].rank)
        rows[i].lost_ties = bool(judge.field.failed[i] and worst > scores[i])
    return list(rows.values())


def _insert_baselines(rows: list[Row], baselines: list[Contender], rule: ResolvedRule, field: Field) -> None:
    scores: Sequence[float | None] = [None] * len(baselines)
    if rule.in_metric_units:
        scores = field.shown(rule, field.scores(rule, samples.every_case_once(len(field.cases)))[0])
    key = rule.metrics[0]

    def loss(row: Row) -> float:
        return field.sign(key) * (
            row.score if rule.in_metric_units and row.score is not None else row.values[key]
        )

    for entry, score, values in zip(baselines, scores, _values(field), strict=True):
        baseline = Row(id=entry.id, rank=None, score=score, values=values)
        rows.insert(sum(loss(row) <= loss(baseline) for row in rows), baseline)
