"""A column of names, such as classes, as numbers."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...formats.rows import Column, Row
from ...formats.tables import PROBLEMS_PER_COLUMN, Table
from ...problems import Findings
from .names import plain


def read_names(
    table: Table,
    rows: Sequence[Row],
    column: Column,
    numbers: Mapping[str, float],
    findings: Findings,
    message: str,
    expected: str,
) -> np.ndarray:
    """The number of each cell's name. A cell that is none of `numbers` is refused with the `message`."""
    known = {plain(name): number for name, number in numbers.items()}
    cells = [row[column] for row in rows]
    number_of = {cell: known.get(plain(cell)) for cell in set(cells)}
    unknown = [row for row, cell in zip(rows, cells, strict=True) if number_of[cell] is None]
    for row in unknown[:PROBLEMS_PER_COLUMN]:
        cause = message if row[column] else "the cell is empty."
        findings.problems += table.problem(row, column, cause, expected).problems
    if len(unknown) > PROBLEMS_PER_COLUMN:
        findings.refuse(f"Further lines of the column {column.title} have problems.", table.name)
    return np.array([number_of[cell] for cell in cells], dtype=float)
