"""A result's numbers, ordered and formatted."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evaluation.report import numbers
from evaluation.report.names import in_order
from evaluation.report.spreadsheet import csv_bytes
from evaluation.results import Metric, Result, Summary

NO_SUMMARY = Summary(mean=None, sd=None, n=0)


@dataclass
class Line:
    name: str
    cells: Sequence[str]
    count: int = 0
    failed: bool = False


def badness(metric: Metric, value: float | None) -> float:
    if value is None:  # nothing to get wrong
        return -math.inf
    return -value if metric.higher_is_better else value


def worst_first(result: Result, metric: Metric) -> list[str]:
    """Every case, the failures first."""
    cases = in_order(result.cases)
    return in_order(result.failures) + sorted(
        cases, key=lambda c: -badness(metric, result.cases[c].get(metric.key))
    )


def case_lines(result: Result, metrics: list[Metric], cases: Sequence[str]) -> list[Line]:
    """A failure shows the worst values, which it takes in the ranking."""
    values = result.ranked_cases()
    columns = [numbers.column([values[case].get(metric.key) for case in cases]) for metric in metrics]
    return [
        Line(case, cells, failed=case in result.penalties)
        for case, *cells in zip(cases, *columns, strict=True)
    ]


def summary_lines(groups: Mapping[str, Mapping[str, Summary]], metrics: list[Metric]) -> list[Line]:
    """Mean ± SD for each rater, label or stratum."""
    names = in_order(groups)
    columns = []
    for metric in metrics:
        summaries = [groups[name].get(metric.key, NO_SUMMARY) for name in names]
        if metric.is_per_case:
            columns.append(numbers.mean_sd_column([(summary.mean, summary.sd) for summary in summaries]))
        else:
            columns.append(numbers.column([summary.mean for summary in summaries], numbers.FIGURES))
    sizes = [max((summary.n for summary in groups[name].values()), default=0) for name in names]
    return [Line(name, cells, size) for name, size, *cells in zip(names, sizes, *columns, strict=True)]


def experts_of(result: Result, measurement: str) -> list[str]:
    """Those with a case to compare. "all" comes last, and only where it differs from a single expert."""
    names = [name for name, agreement in result.agreement[measurement].items() if agreement.n]
    single = in_order(name for name in names if name != "all")
    return single + ["all"] if "all" in names and len(single) != 1 else single


def expert_title(name: str) -> str:
    return "All experts" if name == "all" else name


def agreement_lines(result: Result, measurement: str) -> list[Line]:
    lines = []
    for name in experts_of(result, measurement):
        own = result.agreement[measurement][name]
        limits = numbers.MISSING if own.lower is None else f"{own.lower:z.2f} to {own.upper:z.2f}"
        lines.append(Line(expert_title(name), [numbers.mean_sd(own.bias, own.sd), limits], own.n))
    return lines


def cases_csv(result: Result, metrics: list[Metric]) -> bytes:
    """Every digit, with the method's own measurements."""
    keys = [metric.key for metric in metrics if metric.is_per_case]
    values = result.ranked_cases()
    measured = sorted({name for own in result.measurements.values() for name in own})
    rows: list[list[object]] = [["case", "failed", *keys, *(f"{name}_mm" for name in measured)]]
    for case in in_order(values):
        own = result.measurements.get(case, {})
        rows.append(
            [case, int(case in result.penalties), *map(values[case].get, keys), *map(own.get, measured)]
        )
    return csv_bytes(rows)
