"""Draws any table of `evaluation.report.document` in a terminal."""

from collections.abc import Iterator
from typing import Literal

from rich import box, cells
from rich import table as rich_table
from rich.console import Console

from evaluation.problems import printable
from evaluation.report.document import Column, Table

BETWEEN_COLUMNS = 3


def print_text(text: str) -> None:
    _console().print(_plain(text) + "\n")


def print_table(table: Table) -> None:
    """Columns that do not fit follow below, after the first one again."""
    console = _console()
    console.print(_plain(table.caption))
    for columns in _fitting(table, console.width):
        drawn = rich_table.Table(box=box.SIMPLE_HEAD)
        for column in columns:
            justify: Literal["left", "right"] = "right" if column.numeric else "left"
            drawn.add_column(
                _plain(column.heading), justify=justify, overflow="fold", max_width=_width(column)
            )
        for row in zip(*(column.texts for column in columns), strict=True):
            drawn.add_row(*map(_plain, row))
        console.print(drawn)


def _fitting(table: Table, width: int) -> Iterator[list[Column]]:
    first, *others = table.columns
    columns = [first]
    for column in others:
        needed = sum(_width(each) + BETWEEN_COLUMNS for each in (*columns, column))
        if len(columns) > 1 and needed >= width:
            yield columns
            columns = [first]
        columns.append(column)
    yield columns


def _width(column: Column) -> int:
    """A heading may wrap."""
    return max(map(cells.cell_len, [*column.heading.split(), *column.texts]))


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)


def _plain(text: str) -> str:
    """Others wrote the names in it, so it may not steer the terminal."""
    return printable(text, limit=len(text) * 10)
