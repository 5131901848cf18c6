"""Means and agreement. Sums are exact, so the order of the cases cannot split a tie."""

import math
from collections.abc import Iterable, Mapping, Sequence

from ..results import Agreement, Summary


def mean(values: Iterable[float]) -> float:
    values = list(values)
    return math.fsum(values) / len(values)


def mean_by_key(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Each key's mean over the rows that have it."""
    keys = dict.fromkeys(key for row in rows for key in row)
    return {key: mean([row[key] for row in rows if key in row]) for key in keys}


def summarize(values: Iterable[float]) -> Summary:
    values = list(values)
    n = len(values)
    if n < 2:
        return Summary(mean=values[0] if values else None, sd=None, n=n)
    center = mean(values)
    variance = math.fsum((value - center) ** 2 for value in values) / (n - 1)
    return Summary(mean=center, sd=math.sqrt(variance), n=n)


def summarize_by_key(rows: Iterable[Mapping[str, float]], keys: Iterable[str]) -> dict[str, Summary]:
    rows = list(rows)
    return {key: summarize(row[key] for row in rows if key in row) for key in keys}


def bland_altman(expert: Iterable[float], method: Iterable[float]) -> Agreement:
    """The bias and SD (n - 1) of expert minus method, and the limits of agreement at bias ± 1.96 SD.

    Args:
        expert, method: Measurements of the same cases, in one order. An SD needs at least two.

    Source: Bland and Altman, Lancet 1986.

    >>> bland_altman([10, 12, 14], [9, 10, 11])
    Agreement(n=3, bias=2.0, sd=1.0, lower=0.040000000000000036, upper=3.96)
    """
    differences = summarize(float(a) - float(b) for a, b in zip(expert, method, strict=True))
    bias = differences.mean
    sd = differences.sd
    if bias is None or sd is None:
        return Agreement(n=differences.n, bias=bias, sd=None, lower=None, upper=None)
    return Agreement(n=differences.n, bias=bias, sd=sd, lower=bias - 1.96 * sd, upper=bias + 1.96 * sd)
