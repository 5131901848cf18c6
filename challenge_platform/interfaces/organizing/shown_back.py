"""What the site understood of a reference, in words and figures that its owner can check."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from evaluation.report.numbers import mean_sd
from evaluation.results import Agreement, Summary

from ...challenges.models import Reference

CASES_NAMED = 200
VALUES_NAMED = 12


def _range(values: Sequence[float]) -> str:
    least, most = f"{min(values):.4g}", f"{max(values):.4g}"
    return least if least == most else f"{least} to {most}"


def _spacing(spacings: Sequence[list[float]]) -> str:
    if not spacings:
        return ""
    if all(len(set(spacing)) == 1 for spacing in spacings):  # square pixels
        return f"{_range([spacing[0] for spacing in spacings])} mm"
    columns, rows, *slices = (_range(axis) for axis in zip(*map(reversed, spacings), strict=False))
    return f"{rows} × {columns} mm" + "".join(f", and {apart} mm between slices" for apart in slices)


def _stratum(of_case: dict[str, str]) -> str:
    counts = Counter(of_case.values())
    if len(counts) > VALUES_NAMED:
        return f"{len(counts)} different values"
    return ", ".join(f"{value} ({count})" for value, count in counts.most_common())


def shown_back(reference: Reference) -> dict[str, Any]:
    description = reference.description
    cases, pairs = description.format.cases, description.variability
    metrics = [metric for metric in description.metrics if any(metric.key in pair.metrics for pair in pairs)]
    measured = list(dict.fromkeys(name for pair in pairs for name in pair.agreement))
    rows = []
    for pair in pairs:
        summaries: list[Summary | None] = [pair.metrics.get(metric.key) for metric in metrics]
        agreements: list[Agreement | None] = [pair.agreement.get(name) for name in measured]
        cells = [mean_sd(each.mean, each.sd) if each else "–" for each in summaries]
        cells += [mean_sd(each.bias, each.sd) if each else "–" for each in agreements]
        rows.append(
            (" and ".join(pair.raters) if len(pair.raters) > 1 else f"{pair.raters[0]}, repeated", cells)
        )
    headings = [f"{metric.label} ({metric.unit})" if metric.unit else metric.label for metric in metrics]
    labels = description.format.options.get("labels", {})
    return {
        "kind": description.format.kind,
        "count": len(cases),
        "cases": cases[:CASES_NAMED],
        "raters": list(description.raters.items()),
        "labels": ", ".join(f"{name} = {value}" for name, value in labels.items()),
        "spacing": _spacing(list(description.spacing.values())),
        "strata": [(column, _stratum(values)) for column, values in description.strata.items()],
        "metrics": [metric.label for metric in description.metrics],
        "measurements": description.format.options.get("measurements"),
        "warnings": description.warnings,
        "headings": headings + [f"{name} difference (mm)" for name in measured],
        "variability": rows,
    }
