"""Single cases: each method's best and poorest, or its worst ROI."""

from collections.abc import Iterator

from evaluation.formats.names import natural_key
from evaluation.ranking.wording import heading, listing
from evaluation.results import Metric, Roi
from evaluation.views import SegmentationView

from .. import blocks, pictures
from ..colors import METHOD_COLOR, rater_color
from ..document import Block, Column, Gallery, Picture, Table
from ..names import in_order, slug, words
from ..numbers import MISSING, significant
from ..study import Competitor, Study

METHODS_PICTURED = 30
FAILURES_PICTURED = 12


def cases(study: Study) -> Iterator[Block]:
    if located := [(each, roi) for each in study.competitors if (roi := each.result.worst_roi)]:
        yield from _worst_rois(study, located)
    elif study.competitors and study.lead_metric.is_per_case:
        yield from _best_and_poorest(study)
        yield from _failed(study)


def _worst_rois(study: Study, located: list[tuple[Competitor, Roi]]) -> Iterator[Block]:
    metric = next((metric for metric in study.metrics if metric.key == "worst_roi_rmse"), study.lead_metric)
    values = [each.result.cases[roi.case][metric.key] for each, roi in located]
    size = located[0][1].size
    columns = [
        blocks.teams([each for each, _ in located]),
        blocks.scores(heading(metric), values),
        Column("Case", [roi.case for _, roi in located]),
        blocks.integers("Row", [roi.row for _, roi in located]),
        blocks.integers("Column", [roi.column for _, roi in located]),
    ]
    caption = f"Each method's worst {size}×{size} ROI, by its top-left pixel. Rows and columns count from 0."
    yield Table("worst-roi", caption, columns)

    shown, cut = study.leading(METHODS_PICTURED)
    drawn = []
    for k, each in enumerate(shown, 1):
        if study.view and (roi := each.result.worst_roi) and (view := study.view(roi.case, each.entry.id)):
            text = f"Case {roi.case}: {_value(metric, each.result.cases[roi.case][metric.key])}"
            drawn.append(
                Picture(f"worst-roi-{k}-{slug(each.name)}", each.name, text, pictures.draw(view, roi))
            )
    if drawn:
        caption = (
            "The case that holds each method's worst ROI, which is outlined in green and enlarged below. "
            "Blue is too low and red too high. Each error map has its own scale, clipped at its 99.9th "
            f"percentile.{cut}"
        )
        yield Gallery("worst-roi", caption, drawn, across=2)


def _best_and_poorest(study: Study) -> Iterator[Block]:
    metric, everyone = study.lead_metric, study.competitors
    columns = [blocks.teams(everyone)]
    galleries = []
    for which, highest in ("best", metric.higher_is_better), ("poorest", not metric.higher_is_better):
        extremes = [_extreme(study.case_values(each, metric.key), highest) for each in everyone]
        chosen = {each.name: case for each, (case, _) in zip(everyone, extremes, strict=True)}
        values = [value for _, value in extremes]
        columns.append(Column(f"{which.capitalize()} case", [case or MISSING for case in chosen.values()]))
        columns.append(blocks.scores(f"{which.capitalize()} {heading(metric)}", values))
        galleries += _gallery(study, which, chosen)
    aside = ", apart from failures" if study.any_failures else ""
    yield Table("best-and-poorest", f"Each method's best and poorest case by {metric.label}{aside}.", columns)
    yield from galleries


def _extreme(values: dict[str, float], highest: bool) -> tuple[str | None, float | None]:
    """Of equals, the first by name."""
    if not values:
        return None, None
    extreme = max(values.values()) if highest else min(values.values())
    return min((case for case, value in values.items() if value == extreme), key=natural_key), extreme


def _gallery(study: Study, which: str, chosen: dict[str, str | None]) -> list[Gallery]:
    shown, cut = study.leading(METHODS_PICTURED)
    picks = [(each, case) for each in shown if (case := chosen[each.name])]
    return _pictured(
        study, which, picks, f"The {which} case of each method by {study.lead_metric.label}.{cut}"
    )


def _failed(study: Study) -> list[Gallery]:
    """Every method's first failure comes before any method's second."""
    failures = [
        (k, each, case) for each in study.competitors for k, case in enumerate(in_order(each.result.failures))
    ]
    picks = [(each, case) for _, each, case in sorted(failures, key=lambda failure: failure[0])]
    cut = f" {FAILURES_PICTURED} of {len(picks):,} are shown." if len(picks) > FAILURES_PICTURED else ""
    return _pictured(
        study,
        "failed",
        picks[:FAILURES_PICTURED],
        f"Failures, where the result overlaps no delineation.{cut}",
    )


def _pictured(study: Study, name: str, picks: list[tuple[Competitor, str]], caption: str) -> list[Gallery]:
    metric, strata = study.lead_metric, sorted(study.description.strata.items())[:3]
    drawn, legend = [], []
    for k, (each, case) in enumerate(picks, 1):
        if not (study.view and (view := study.view(case, each.entry.id))):
            continue
        value = study.case_values(each, metric.key).get(case)
        text = f"{case}: {'failed' if value is None else _value(metric, value)}"
        if about := [f"{words(column)}: {levels[case]}" for column, levels in strata if case in levels]:
            text += f" ({'; '.join(about)})"
        drawn.append(Picture(f"{name}-{k}-{slug(each.name)}", each.name, text, pictures.draw(view)))
        legend = pictures.legend(view) if isinstance(view, SegmentationView) else []
    if legend:
        raters = listing([f"{who} in {rater_color(k)[0]}" for k, (who, _) in enumerate(legend[1:])])
        caption += f" The method's contour is solid {METHOD_COLOR[0]}. The reference is dashed: {raters}."
    return [Gallery(name, caption, drawn, across=3 if legend else 2, legend=legend)] if drawn else []


def _value(metric: Metric, value: float) -> str:
    unit = metric.unit if metric.unit in ("%", "") else f" {metric.unit}"
    return f"{metric.label} {significant(value)}{unit}"
