"""One case's result against all of its raters, with the rules for what is empty."""

import math
from dataclasses import dataclass, field

from ...metrics.masks import best_values, worst_values
from ...metrics.regions import Region
from ...metrics.statistics import mean_by_key
from .delineations import Delineation, Values, over_labels
from .options import SegmentationOptions
from .reference import Case


@dataclass
class Comparison:
    values: Values
    failed: bool = False
    raters: dict[str, Values] = field(default_factory=dict)
    labels: dict[str, Values] = field(default_factory=dict)


def undrawn_labels(case: Case) -> list[bool]:
    """For each label, whether every rater left it out."""
    by_label = zip(*(truth.regions for truth in case.delineations), strict=True)
    return [not any(region.area for region in regions) for regions in by_label]


def compare_case(result: Delineation, case: Case, options: SegmentationOptions) -> Comparison:
    undrawn = undrawn_labels(case)
    skipped = []
    if options.empty == "skip":
        skipped = [region for region, is_undrawn in zip(result.regions, undrawn, strict=True) if is_undrawn]
    if len(skipped) == len(undrawn):
        return Comparison(_false_alarms(skipped))
    if not any(map(result.agrees_with, case.delineations)):
        return Comparison(_penalty(result.regions[0], options, undrawn), failed=True)

    by_rater = _by_rater_and_label(result, case, options, undrawn)
    raters = {rater: over_labels(rows, options) for rater, rows in by_rater.items()}
    labels = {}
    for index, label in enumerate(options.labels):
        rows = [rater_rows[index] for rater_rows in by_rater.values()]
        if any(rows):
            # A rater who, like the result, left this label out agrees with it.
            labels[label] = mean_by_key([row or best_values(options.metrics) for row in rows])
    values = mean_by_key(list(raters.values())) | _false_alarms(skipped) | _by_key(labels)
    return Comparison(values, raters=raters, labels=labels)


def _by_rater_and_label(
    result: Delineation, case: Case, options: SegmentationOptions, undrawn: list[bool]
) -> dict[str, list[Values]]:
    """The mean over each rater's repeats. A label that does not count has no values."""
    rows = iter(result.compare(case.delineations, options))
    by_rater = {}
    for rater, repeats in case.raters.items():
        by_label = zip(*(next(rows) for _ in repeats), strict=True)
        by_rater[rater] = [
            mean_by_key([_under_empty_rule(row, region, is_undrawn, options) for row in label_rows])
            for label_rows, region, is_undrawn in zip(by_label, result.regions, undrawn, strict=True)
        ]
    return by_rater


def _under_empty_rule(row: Values, region: Region, is_undrawn: bool, options: SegmentationOptions) -> Values:
    if options.empty == "skip" and is_undrawn:
        return {}
    if options.empty == "perfect" and is_undrawn and region.area:
        return worst_values(options.metrics, region.diagonal)
    if options.empty == "perfect" and not row:
        return best_values(options.metrics)
    return row


def _false_alarms(regions: list[Region]) -> Values:
    """Of what the result drew for the labels that no rater drew."""
    rows = [
        {"false_alarm_rate": 100.0 * bool(region.area), "false_alarm_volume": _size(region.area, region)}
        for region in regions
    ]
    return mean_by_key(rows)


def _penalty(region: Region, options: SegmentationOptions, undrawn: list[bool]) -> Values:
    """The worst value of every metric that the case has."""
    skipped = [is_undrawn and options.empty == "skip" for is_undrawn in undrawn]
    worst = worst_values(options.metrics, region.diagonal)
    labels = {
        label: worst for label, is_skipped in zip(options.labels, skipped, strict=False) if not is_skipped
    }
    values = worst | _by_key(labels)
    if any(skipped):
        values["false_alarm_rate"] = 100.0
        values["false_alarm_volume"] = _size(math.prod(region.shape), region)
    return values


def _by_key(labels: dict[str, Values]) -> Values:
    """As in `dice:liver`."""
    return {f"{key}:{label}": value for label, values in labels.items() for key, value in values.items()}


def _size(pixels: int, region: Region) -> float:
    return pixels * math.prod(region.spacing)
