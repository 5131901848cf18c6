"""The descriptive results: the raters among themselves, and each method against them."""

from collections.abc import Iterator, Sequence

import numpy as np

from evaluation.ranking.wording import heading, listing
from evaluation.results import CaseValues, Metric, Result, Summary

from .. import blocks, figures
from ..blocks import NO_AGREEMENT, ROWS_IN_A_CHART
from ..document import Block, Column, Paragraph, Table
from ..names import count, in_order, slug, words
from ..numbers import MISSING
from ..study import Study
from .methods import MOST_STRATA

METRICS_ACROSS = 7
GROUPS_ACROSS = 5
METHODS_BY_STRATUM = 8
AGREEMENT_PANELS = 12
FAILURES_NAMED = 12


def variability(study: Study) -> Iterator[Block]:
    for size, kind, who, between in (
        (1, "intra", "Rater", "each rater's repeats"),
        (2, "inter", "Raters", "pairs of raters"),
    ):
        compared = [each for each in study.description.variability if len(each.raters) == size]
        title = f"{kind.capitalize()}-observer variability"
        if rows := [each for each in compared if each.metrics]:
            caption = f"{title} of the delineations, between {between}: mean ± SD over cases."
            if size == 2 and {"sensitivity", "specificity"} & rows[0].metrics.keys():
                caption += " Sensitivity and specificity take the first rater as the reference."
            columns = [
                blocks.summaries(heading(metric), [row.metrics.get(metric.key) for row in rows])
                for metric in study.metrics
                if metric.key in rows[0].metrics
            ]
            front = [Column(who, [" vs ".join(row.raters) for row in rows])]
            yield from blocks.tables(f"{kind}-observer-delineations", caption, front, columns, METRICS_ACROSS)
        if rows := [each for each in compared if each.agreement]:
            caption = (
                f"{title} of the measurements, between {between}: bias ± SD of the first minus the second."
            )
            columns = [
                blocks.agreements(f"{name} (mm)", [row.agreement.get(name) for row in rows])
                for name in _measured(study, {name for row in rows for name in row.agreement})
            ]
            front = [Column(who, [" vs ".join(row.raters) for row in rows])]
            yield from blocks.tables(f"{kind}-observer-measurements", caption, front, columns, METRICS_ACROSS)


def results(study: Study) -> Iterator[Block]:
    if not (everyone := study.competitors):
        return
    front = [blocks.teams(everyone)]
    if study.any_failures:
        front.append(blocks.integers("n", [_scored(study, each.result) for each in everyone]))
    caption = f"Each method's results{_without(study)}{_statistics(study.metrics)}. "
    caption += _bold(study)
    columns = [_overall(study, metric) for metric in study.metrics]
    yield from blocks.tables("metrics", caption, front, columns, METRICS_ACROSS)

    yield from _split(study, "rater", "against each rater", [each.result.raters for each in everyone])
    yield from _split(study, "label", "for each label", [each.result.labels for each in everyone])
    yield from _distributions(study)
    yield from _failures(study)


def _statistics(metrics: Sequence[Metric]) -> str:
    """Says how the metrics sum the cases up, as the end of a caption's sentence."""
    means = [metric.label for metric in metrics if metric.over_cases == "mean"]
    worst = [metric.label for metric in metrics if metric.over_cases == "max"]
    if not all(metric.is_per_case for metric in metrics):
        return f", with mean ± SD over cases for {listing(means)}" if means else ""
    return ": mean ± SD over cases" + (f", but for {listing(worst)} the maximum" if worst else "")


def _scored(study: Study, result: Result) -> int:
    return len(study.cases) - len(result.failures)


def _overall(study: Study, metric: Metric) -> Column:
    cells = [
        Summary(
            mean=result.scores_without_failures.get(metric.key),
            sd=result.sd_without_failures.get(metric.key),
            n=_scored(study, result),
        )
        for result in (each.result for each in study.competitors)
    ]
    if metric.over_cases != "mean":
        column = blocks.scores(heading(metric), [cell.mean for cell in cells])
    else:
        column = blocks.summaries(heading(metric), cells)
    return blocks.marked(column, metric, cells, study.competitors)


def _split(study: Study, name: str, how: str, parts: list[dict[str, dict[str, Summary]]]) -> Iterator[Block]:
    """The ranking's first metric by rater, label or stratum. `parts` has one item for each competitor."""
    metric, everyone = study.lead_metric, study.competitors
    columns = []
    for group in in_order({group for own in parts for group in own}):
        cells = [own.get(group, {}).get(metric.key) for own in parts]
        if metric.is_per_case:
            column = blocks.summaries(group, cells)
        else:
            column = blocks.scores(group, [cell.mean if cell else None for cell in cells])
        columns.append(blocks.marked(column, metric, cells, everyone))
    if len(columns) > 1:
        spread = ": mean ± SD over cases" if metric.is_per_case else ""
        caption = f"{heading(metric)} {how}{spread}. {_bold(study)}"
        yield from blocks.tables(f"by-{name}", caption, [blocks.teams(everyone)], columns, GROUPS_ACROSS)


def _bold(study: Study) -> str:
    if study.any_failures:
        return (
            "Failures are left out, so bold marks the best among the ranked methods with the fewest of them."
        )
    return "Bold marks the best of the ranked methods."


def _without(study: Study) -> str:
    return " without the failures" if study.any_failures else ""


def _distributions(study: Study) -> Iterator[Block]:
    shown, cut = study.leading(ROWS_IN_A_CHART)
    for k, metric in enumerate(study.snapshot.rule_metrics, 1):
        if not metric.is_per_case:
            continue
        values = {}
        for each in shown:
            failed = f" ({each.entry.failure_count} failed)" if each.entry.failure_count else ""
            by_case = study.case_values(each, metric.key)
            values[each.name + failed] = np.array([by_case[case] for case in sorted(by_case)])
        caption = (
            f"{metric.label} of each case{_without(study)}. A box spans the quartiles, with a bar at the "
            f"median; the line spans the range.{cut}"
        )
        yield blocks.chart(f"cases-{k}-{slug(metric.key)}", caption, figures.distributions(metric, values))


def _failures(study: Study) -> Iterator[Block]:
    if failed := [each for each in study.competitors if each.result.failures]:
        cases = [in_order(each.result.failures) for each in failed]
        named = [
            ", ".join(own[:FAILURES_NAMED])
            + (f" and {rest} more" if (rest := len(own) - FAILURES_NAMED) > 0 else "")
            for own in cases
        ]
        columns = [
            blocks.teams(failed),
            blocks.integers("Failures", [len(own) for own in cases]),
            Column("Cases", named, data={"Cases": [", ".join(own) for own in cases]}),
        ]
        others = " The other methods had none." if len(failed) < len(study.competitors) else ""
        yield Table("failures", f"Failures among the {count(len(study.cases), 'case')}.{others}", columns)
    elif study.snapshot.can_fail:
        yield Paragraph("No method failed on any case.")


def strata(study: Study) -> Iterator[Block]:
    shown, cut = study.leading(METHODS_BY_STRATUM)
    for k, (column, by_case) in enumerate(sorted(study.description.strata.items()), 1):
        summaries = {each.name: each.result.strata.get(column, {}) for each in shown}
        if not 1 < len(set(by_case.values())) <= MOST_STRATA or not any(summaries.values()):
            continue
        name = f"{k}-{slug(column)}"
        spread = ": mean and SD over cases" if all(metric.is_per_case for metric in study.metrics) else ""
        caption = f"Results by {words(column)}{spread}{_without(study)}.{cut}"
        yield blocks.chart(f"strata-{name}", caption, figures.strata(study.metrics, column, summaries))
        parts = [each.result.strata.get(column, {}) for each in study.competitors]
        yield from _split(study, f"stratum-{name}", f"by {words(column)}", parts)


def agreement(study: Study) -> Iterator[Block]:
    everyone = study.competitors
    names = _measured(study, {name for each in everyone for name in each.result.agreement})
    for k, name in enumerate(names, 1):
        by_rater = [each.result.agreement.get(name, {}) for each in everyone]
        raters = in_order({rater for own in by_rater for rater in own} - {"all"})
        pooled = [own.get("all", NO_AGREEMENT) for own in by_rater]
        several = len(raters) > 1
        limits = [MISSING if a.lower is None else f"{a.lower:z.2f} to {a.upper:z.2f}" for a in pooled]
        columns = [
            *(blocks.agreements(rater, [own.get(rater) for own in by_rater]) for rater in raters if several),
            blocks.agreements("All experts" if several else "Bias ± SD", pooled),
            Column("Limits of agreement", limits, numeric=True, data={}),
        ]
        front = [blocks.teams(everyone), blocks.integers("n", [each.n for each in pooled])]
        caption = (
            f"Bland-Altman statistics of {name} (mm): bias ± SD of expert minus method{_without(study)}."
        )
        caption += " The limits are those against all experts." if several else ""
        file = f"bland-altman-{k}-{slug(name)}"
        yield from blocks.tables(file, caption, front, columns, GROUPS_ACROSS + 1)

        shown, cut = study.leading(AGREEMENT_PANELS)
        experts = _values_of(name, study.description.measurements.get("all", {}))
        panels = {
            each.name: (experts, _values_of(name, each.result.measurements, each.result.failures))
            for each in shown
        }
        caption = (
            f"Bland-Altman plots of {name}{' against the mean of all experts' if several else ''}. The "
            f"solid line is the bias, and the dashed lines the limits of agreement. Scales vary.{cut}"
        )
        yield blocks.chart(file, caption, figures.bland_altman(panels))


def _values_of(name: str, by_case: CaseValues, failures: Sequence[str] = ()) -> dict[str, float]:
    return {case: values[name] for case, values in by_case.items() if name in values and case not in failures}


def _measured(study: Study, names: set[str]) -> list[str]:
    """In the task's order."""
    listed = [name for name in study.snapshot.options.get("measurements") or () if name in names]
    return listed + sorted(names - set(listed))
