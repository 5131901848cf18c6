"""A result's single cases: their order, a page of their values, and all of them as CSV."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from evaluation.report import numbers
from evaluation.report.spreadsheet import csv_bytes
from evaluation.results import Metric, Result


@dataclass
class Line:
    name: str
    cells: Sequence[str]
    failed: bool


def badness(metric: Metric, value: float | None) -> float:
    if value is None:  # nothing to get wrong
        return -math.inf
    return -value if metric.higher_is_better else value


class CaseTable:
    """Cases go by their number in the format. A failure has the worst values, as in the ranking."""

    def __init__(self, result: Result, cases: Sequence[str]) -> None:
        self._result = result
        self._cases = cases
        self._values = result.ranked_cases()
        self._failed = set(result.failures)

    def value(self, key: str, number: int) -> float | None:
        if key in self._result.observations:
            return self._result.observations[key][number]
        return self._values.get(self._cases[number], {}).get(key)

    def has_failed(self, number: int) -> bool:
        return self._cases[number] in self._failed

    def worst_first(self, metric: Metric) -> list[int]:
        """Every case, the failures first."""

        def order(number: int) -> float:
            return -math.inf if self.has_failed(number) else -badness(metric, self.value(metric.key, number))

        return sorted(range(len(self._cases)), key=order)

    def lines(self, metrics: Sequence[Metric], shown: Sequence[int]) -> list[Line]:
        columns = [numbers.column([self.value(metric.key, number) for number in shown]) for metric in metrics]
        return [
            Line(self._cases[number], cells, self.has_failed(number))
            for number, *cells in zip(shown, *columns, strict=True)
        ]

    def csv(self, metrics: Sequence[Metric]) -> bytes:
        """Every digit, with the method's own measurements."""
        keys = [metric.key for metric in metrics if metric.is_per_case]
        measurements = self._result.measurements
        measured = sorted({name for own in measurements.values() for name in own})
        rows: list[list[object]] = [["case", "failed", *keys, *(f"{name}_mm" for name in measured)]]
        for number, case in enumerate(self._cases):
            values = [self.value(key, number) for key in keys]
            lengths = [measurements.get(case, {}).get(name) for name in measured]
            rows.append([case, int(self.has_failed(number)), *values, *lengths])
        return csv_bytes(rows)
