"""A reference's cases.csv: the cases, their spacing, their patients and their strata."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..problems import Findings, printable, refusal
from . import limits
from .archives import Files
from .names import check_case_names, fold, stem
from .tables import Column, Row, Table

_SPACING_COLUMNS = {
    "pixel": ("pixel_mm", "pixel_size", "pixel_spacing", "spacing"),
    "slice": ("slice_mm", "slice_spacing"),
    "row": ("row_mm", "row_spacing"),
    "column": ("column_mm", "col_mm", "column_spacing"),
}
PATIENT_COLUMNS = ("patient", "patient_id")


@dataclass
class CaseList:
    names: list[str] = field(default_factory=list)
    spacing: dict[str, tuple[float, ...]] = field(default_factory=dict)  # ([slice,] row, column)
    strata: dict[str, dict[str, str]] = field(default_factory=dict)  # column -> case -> value


def read_case_list(files: Files, findings: Findings) -> CaseList:
    """Empty if there is no cases.csv. Refuses one that cannot be read at all."""
    cases = CaseList()
    if not (file := files.table("cases")):
        return cases
    table = Table(file)
    if not 0 < len(table.rows) <= limits.CASES:
        raise refusal(
            "The number of cases is out of range.", file.name, f"1 to {limits.CASES:,}", str(len(table.rows))
        )
    columns = spacing_columns(table)
    rows = []
    for row in table.rows:
        if case := stem(row[table.case_column]):
            rows.append((case, row))
            with findings.collecting():
                if spacing := _spacing(table, row, columns):
                    cases.spacing[case] = spacing
        else:
            findings.refuse(f"Line {row.line} names no case.", file.name)
    check_case_names([case for case, _ in rows], file.name, findings)
    cases.names = list(dict.fromkeys(printable(case, 200) for case, _ in rows))

    for column in table.columns:
        if column in (table.case_column, table.column(*PATIENT_COLUMNS), *columns.values()):
            continue
        if any(column.index in row.formulas for _, row in rows):
            message = f"The column {column.title} was ignored: it has formulas saved without their values."
            findings.warn(message, file.name)
        else:
            spellings: dict[str, str] = {}  # "High" and "high" are one stratum, and so are 21 and 21.0
            cells = {case: re.sub(r"(?<=[0-9])[.,]0$", "", printable(row[column])) for case, row in rows}
            values = {
                case: spellings.setdefault(cell.casefold(), cell) for case, cell in cells.items() if cell
            }
            # Teams see the strata, so a column of each case's own value, such as its true size, is none.
            alone = list(Counter(values.values()).values()).count(1)
            if len(spellings) > limits.STRATUM_VALUES or alone > max(len(values) / 2, 4):
                findings.warn(f"The column {column.title} has too many values to group cases by.", file.name)
            elif column.title in cases.strata:
                findings.refuse(f"There is more than one column {column.title}.", file.name)
            elif values:
                cases.strata[column.title] = values
    return cases


def spacing_columns(table: Table) -> dict[str, Column]:
    """By their axis."""
    found = {axis: table.column(*names) for axis, names in _SPACING_COLUMNS.items()}
    return {axis: column for axis, column in found.items() if column}


def read_patients(files: Files, cases: Sequence[str]) -> list[int]:
    """A number for each case's patient. Empty unless cases.csv gives some patient several cases."""
    file = files.table("cases")
    if file is None:
        return []
    table = Table(file)
    column = table.column(*PATIENT_COLUMNS)
    if column is None:
        return []
    patient_of = {printable(stem(row[table.case_column]), 200): fold(row[column]) for row in table.rows}
    numbers: dict[str | int, int] = {}
    patients = []
    for index, case in enumerate(cases):
        patient = patient_of.get(case) or index  # a case without one stands alone
        patients.append(numbers.setdefault(patient, len(numbers)))
    return patients if len(numbers) < len(cases) else []


def _spacing(table: Table, row: Row, columns: dict[str, Column]) -> tuple[float, ...]:
    given = {
        axis: value
        for axis, column in columns.items()
        if (value := table.length(row, column, limits.SMALLEST_MM)) is not None
    }
    if not given:
        return ()
    if pixel := given.pop("pixel", None):
        given = {"row": pixel, "column": pixel} | given
    if "row" not in given or "column" not in given or pixel and not pixel == given["row"] == given["column"]:
        raise refusal(f"Line {row.line} must give either pixel_mm, or both row_mm and column_mm.", table.name)
    return tuple(given[axis] for axis in ("slice", "row", "column") if axis in given)
