"""Columns and charts that several sections build in the same way."""

from collections.abc import Sequence
from datetime import UTC, datetime

from matplotlib.figure import Figure

from evaluation.ranking.wording import heading
from evaluation.results import Agreement, Metric, Summary

from . import figures, numbers
from .document import Chart, Column, Table
from .study import Competitor

NO_SUMMARY = Summary(mean=None, sd=None, n=0)
NO_AGREEMENT = Agreement(n=0, bias=None, sd=None, lower=None, upper=None)
ROWS_IN_A_CHART = 30


def chart(name: str, caption: str, figure: Figure) -> Chart:
    return Chart(name, caption, figures.render(figure, "svg"), figures.render(figure, "pdf"))


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def utc(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def teams(competitors: Sequence[Competitor]) -> Column:
    return Column("Team", [each.name for each in competitors])


def texts(title: str, values: Sequence[str]) -> list[Column]:
    """A column of text, or none if there is nothing to say in it."""
    filled = [value or numbers.MISSING for value in values]
    return [Column(title, filled, data={title: values})] if any(values) else []


def integers(title: str, values: Sequence[int | None]) -> Column:
    shown = [numbers.MISSING if value is None else str(value) for value in values]
    return Column(title, shown, numeric=True, data={title: values})


def scores(title: str, values: Sequence[float | None], best: frozenset[int] = frozenset()) -> Column:
    return Column(title, numbers.column(values), numeric=True, best=best, data={title: values})


def best_of(values: Sequence[float | None], highest: bool, among: Sequence[Competitor]) -> frozenset[int]:
    """The rows with the best value among the ranked entries; none if that would be all of them."""
    rows = {k: value for k, value in enumerate(values) if value is not None and not among[k].entry.baseline}
    best = (max if highest else min)(rows.values(), default=None)
    winners = frozenset(k for k, value in rows.items() if value == best)
    return winners if len(winners) < len(rows) else frozenset()


def summaries(
    metric: Metric, cells: Sequence[Summary | None], among: Sequence[Competitor] = (), title: str = ""
) -> Column:
    """Mean ± SD. With `among`, the competitor of each row, the best is marked."""
    title = title or heading(metric)
    filled = [cell or NO_SUMMARY for cell in cells]
    means = [cell.mean for cell in filled]
    return Column(
        title,
        numbers.mean_sd_column([(cell.mean, cell.sd) for cell in filled]),
        numeric=True,
        best=best_of(means, metric.higher_is_better, among) if among else frozenset(),
        data={
            f"{title} mean": means,
            f"{title} SD": [cell.sd for cell in filled],
            f"{title} n": [cell.n for cell in filled],
        },
    )


def agreements(title: str, cells: Sequence[Agreement | None]) -> Column:
    """Bias ± SD."""
    filled = [cell or NO_AGREEMENT for cell in cells]
    parts = {"bias": "bias", "SD": "sd", "lower limit": "lower", "upper limit": "upper", "n": "n"}
    return Column(
        title,
        numbers.mean_sd_column([(cell.bias, cell.sd) for cell in filled]),
        numeric=True,
        data={f"{title} {part}": [getattr(cell, field) for cell in filled] for part, field in parts.items()},
    )


def tables(name: str, caption: str, front: list[Column], columns: Sequence[Column], most: int) -> list[Table]:
    """One table, or several with the same `front` columns if `columns` are too many for the page."""
    groups = -(-len(columns) // most)
    return [
        Table(
            f"{name}-{k + 1}" if k else name,
            caption + (" Continued." if k else ""),
            [*front, *columns[k * len(columns) // groups : (k + 1) * len(columns) // groups]],
        )
        for k in range(groups)
    ]
