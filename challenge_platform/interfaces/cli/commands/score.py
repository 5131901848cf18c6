"""`score` and `check`: scoring and the format check at home, with no site."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..reading import EXISTING, refusing, warn

if TYPE_CHECKING:
    from evaluation.results import Description, Result, Summary


@click.command()
@click.argument("reference", type=EXISTING)
@click.argument("submission", type=EXISTING)
@click.option("--json", "as_json", is_flag=True, help="Print everything, with each case's values, as JSON.")
def score(reference: Path, submission: Path, as_json: bool) -> None:
    """Score a submission against a reference.

    REFERENCE is a folder with a task.toml, or a zip of one. SUBMISSION is a file, an archive or a folder.
    """
    from evaluation import open_reference

    with refusing("The reference cannot be used"):
        evaluator = open_reference(reference)
        description = evaluator.prepared
    warn("Warning about the reference", description.warnings)
    with refusing("The submission was refused"):
        result = evaluator.score(submission)
    warn("Warning", result.warnings)
    if as_json:
        click.echo(result.with_cases(description).model_dump_json(indent=2))
    else:
        _print(result, description)


@click.command()
@click.argument("format_file", metavar="FORMAT", type=EXISTING)
@click.argument("submission", type=EXISTING)
def check(format_file: Path, submission: Path) -> None:
    """Run the format check on a submission, as the site would.

    FORMAT is the format.json that the site offers for the phase, or a reference.
    """
    import evaluation

    with refusing("The format cannot be used"):
        format = evaluation.read_format(format_file)
    with refusing("The submission was refused"):
        warn("Warning", evaluation.check(format, submission))
    click.echo(f"The submission is well formed: {len(format.cases):,} cases.")


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.5g}"


def _spread(summary: "Summary") -> str:
    return _figure(summary.mean) if summary.sd is None else f"{_figure(summary.mean)} ± {summary.sd:.3g}"


def _print(result: "Result", description: "Description") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)

    def show(title: str, header: list[str], rows: Iterable[list[str]]) -> None:
        columns = [
            Column(name, justify="right" if i else "left", overflow="fold") for i, name in enumerate(header)
        ]
        table = Table(*columns, box=box.SIMPLE_HEAD)
        for row in rows:
            table.add_row(*row)
        console.print(title, table)

    names = {m.key: f"{m.label} ({m.unit})" if m.unit else m.label for m in description.metrics}
    has_labels = len(result.labels) > 0  # which then get a table of their own
    names = {key: name for key, name in names.items() if ":" not in key or not has_labels}
    columns = {"Score": result.scores, "SD": result.sd}
    if result.failures:
        columns["Without failures"] = result.scores_without_failures
    show(
        f"{len(description.format.cases):,} cases",
        ["Metric", *columns],
        ([name, *(_figure(own.get(key)) for own in columns.values())] for key, name in names.items()),
    )
    if result.failures:
        console.print(f"Failures, which count with the worst values: {', '.join(result.failures)}\n")
    if roi := result.worst_roi:
        console.print(f"The worst ROI is in case {roi.case}, from row {roi.row} and column {roi.column}.\n")
    groups = [("rater", result.raters), ("label", result.labels), *result.strata.items()]
    for title, group in groups:
        parts = list(group) if len(group) > 1 else []
        for start in range(0, len(parts), 3):  # three fit a terminal
            shown = parts[start : start + 3]
            keys = [key for key in names if key in group[shown[0]]]
            rows = ([names[key], *(_spread(group[part][key]) for part in shown)] for key in keys)
            without = " without the failures" if result.failures else ""
            show(f"By {title}, as mean ± SD over cases{without}", ["Metric", *shown], rows)
    if result.agreement:
        show(
            "Agreement, as expert minus method in mm",
            ["Measurement", "Rater", "n", "Bias", "SD", "Lower limit", "Upper limit"],
            (
                [name, rater, str(one.n), *map(_figure, (one.bias, one.sd, one.lower, one.upper))]
                for name, raters in result.agreement.items()
                for rater, one in raters.items()
                if rater == "all" or len(raters) > 2
            ),
        )


COMMANDS = [score, check]
