"""The complete numbers behind the report, as rows for CSV: every entry, every metric, every digit."""

from collections.abc import Iterator

from evaluation.ranking.wording import heading, short_name

from .names import in_order
from .study import Study

Rows = Iterator[list[object]]


def entries(study: Study) -> Rows:
    yield ["Team", "Entry", "Rank", "Baseline", "Confirmed", "SHA-256"]
    for each in study.competitors:
        entry = each.entry
        confirmed = entry.confirmed_at.isoformat() if entry.confirmed_at else None
        yield [each.name, entry.id, each.row.rank, entry.baseline, confirmed, entry.sha256]


def cases(study: Study) -> Rows:
    """A failed case has the values that the ranking gave it."""
    strata = sorted(study.description.strata.items())
    yield ["Team", "Case", "Failed", *map(heading, study.metrics), *(column for column, _ in strata)]
    for each in study.competitors:
        for case in study.snapshot.cases:
            values = [each.entry.cases[case][metric.key] for metric in study.metrics]
            levels = [by_case.get(case) for _, by_case in strata]
            yield [each.name, case, case in each.entry.failures, *values, *levels]


def subgroups(study: Study) -> Rows:
    yield ["Team", "Split by", "Group", "Metric", "Mean", "SD", "n"]
    for each in study.competitors:
        result = each.result
        for split, groups in [
            ("rater", result.raters),
            ("label", result.labels),
            *sorted(result.strata.items()),
        ]:
            for group in in_order(groups):
                for metric in study.metrics:
                    if summary := groups[group].get(metric.key):
                        yield [each.name, split, group, heading(metric), summary.mean, summary.sd, summary.n]


def rank_frequencies(study: Study) -> Rows:
    yield ["Team", "Rank", "Resamples"]
    yield from ([each.name, rank, times] for each in study.ranked for rank, times in each.row.frequencies)


def significance(study: Study) -> Rows:
    """1 where the row's team is significantly better than the column's."""
    yield ["Metric", "Team", *(each.name for each in study.ranked)]
    if uncertainty := study.snapshot.ranking.uncertainty:
        for key in study.rule.metrics:
            for each, line in zip(study.ranked, uncertainty.significance[key], strict=True):
                yield [study.metric(key).label, each.name, *map(int, line)]


def ranks_by_rule(study: Study) -> Rows:
    yield ["Team", *(short_name(rule, study.metrics) for rule, _ in study.other_rankings)]
    for each in study.ranked:
        yield [each.name, *(ranks[each.entry.id] for _, ranks in study.other_rankings)]


FILES = {
    "entries": entries,
    "cases": cases,
    "subgroups": subgroups,
    "rank-frequencies": rank_frequencies,
    "significance": significance,
    "ranks-by-rule": ranks_by_rule,
}
