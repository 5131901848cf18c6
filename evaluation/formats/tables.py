"""CSV files and spreadsheets with one row for each case."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from ..problems import Findings, Refused, listing, printable, refusal
from . import limits
from .files import File, reading
from .names import Cases, counted, fold
from .sheets import BareFormula, read_sheets
from .units import MM_PER_UNIT

CASE_COLUMNS = ("case", "caseid", "casename", "filename", "file", "image", "imageid", "id", "name")
LENGTH_UNITS = {"mm": 1.0, "mm/px": 1.0, "mm/pixel": 1.0} | MM_PER_UNIT
ANGLE_UNITS = {"rad": 1.0, "radians": 1.0} | dict.fromkeys(("deg", "degrees", "°"), math.pi / 180)

_OTHER_UNITS = {"px", "pixel", "pixels", "voxel", "voxels", "in", "inch", "inches"}  # named, and refused
_UNIT_WORDS = {*LENGTH_UNITS, *ANGLE_UNITS, *_OTHER_UNITS}
_TITLE_ROWS = 50
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}
_UNIT = re.compile(
    r"(.*?)\s*(?:[(\[]\s*(?:in )?([^()\[\]]*?)\s*[)\]]|(?:[ _/]| in )(mm|cm|um|μm|nm|px|rad|deg))"
)
_NUMBER = re.compile(r"([+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[+-]?[0-9]+)?)\s*([^\s0-9.,]*)")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    key: str  # the title's letters and digits in lower case, without the unit
    unit: str


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    file: str = ""
    formulas: frozenset[int] = frozenset()  # the places of those that were saved without their value

    def __getitem__(self, column: Column) -> str:
        if column.index in self.formulas:
            raise refusal(
                f"Line {self.line}, column {column.title}: this formula was saved without its value. Save "
                "the file from a spreadsheet program, or write the values themselves.",
                self.file,
            )
        return self.cells[column.index] if column.index < len(self.cells) else ""


def _column(index: int, title: str) -> Column:
    title = printable(" ".join(title.split()), 200)
    with_unit = _UNIT.fullmatch(fold(title))
    name, unit = (with_unit[1], with_unit[2] or with_unit[3] or "") if with_unit else (fold(title), "")
    return Column(index, title, re.sub(r"[\W_]", "", name), unit)


def _unit(cell: str) -> str:
    """What a cell in the row of units names, be it a known unit or not."""
    unit = fold(cell).strip("()[] ").removeprefix("in ")
    return "" if unit in _MISSING else printable(unit)


def _with_unit(column: Column, unit: str) -> Column:
    """Other words in brackets count as an unknown unit, unless the title has named one."""
    if unit in _UNIT_WORDS or not column.unit:
        return replace(column, unit=unit)
    return column


def _holds_units(row: Row) -> bool:
    """Whether it is the row of units that some put under the header."""
    words = [cell for cell in row.cells if fold(cell) not in _MISSING]
    if not all(_unit(cell) in _UNIT_WORDS or cell[0] in "([" for cell in words):
        return False
    # Brackets alone could be a case's name, unless the first cell is empty.
    return any(_unit(cell) in _UNIT_WORDS for cell in words) or bool(words and not row.cells[0])


class Table:
    """The header is the first row that names a case column. Titles above it and blank rows are skipped."""

    def __init__(self, file: File) -> None:
        self.name = file.name
        if file.kind not in ("zip", "unknown", "empty"):
            raise refusal("This is no table. Save it as CSV or xlsx.", file.name, found=file.kind)
        with reading(file.name):
            self._delimiter, rows = ("", _sheet_rows(file)) if file.kind == "zip" else _text_rows(file)
            header, *self.rows = rows
        self.columns = [_column(index, title) for index, title in enumerate(header.cells) if title]
        if self.rows and _holds_units(self.rows[0]):
            units = self.rows.pop(0)
            self.columns = [_with_unit(column, _unit(units[column])) for column in self.columns]
        self.case_column = self.require(*CASE_COLUMNS)
        self.rows = [row for row in self.rows if row.cells != header.cells]
        findings = Findings()
        for row in self.rows:
            if len(row.cells) > len(header.cells):
                findings.refuse(
                    f"Line {row.line} has more values than the header has columns. If numbers have decimal "
                    "commas, separate the columns with semicolons.",
                    self.name,
                    str(len(header.cells)),
                    str(len(row.cells)),
                )
        findings.raise_if_refused()

    def column(self, *names: str) -> Column | None:
        """The column with the first of these names that the table has."""
        for name in names:
            key = _column(0, name).key
            found = [column for column in self.columns if column.key == key]
            if len(found) > 1:
                raise refusal(f"There is more than one column {name}.", self.name)
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> Column:
        if column := self.column(*names):
            return column
        raise refusal(
            f"The column {names[0]} is missing.", self.name, found=listing(c.title for c in self.columns)
        )

    def problem(self, row: Row, column: Column, message: str, expected: str = "") -> Refused:
        found = f"“{printable(row[column])}”" if row[column] else ""
        return refusal(f"Line {row.line}, column {column.title}: {message}", self.name, expected, found)

    def number(self, row: Row, column: Column, units: dict[str, float] = LENGTH_UNITS) -> float | None:
        """In the first of `units`, whichever the header or the cell names; None for an empty cell."""
        text = fold(row[column]).replace("−", "-").lstrip("'")
        if text in _MISSING:
            return None
        if column.unit and column.unit not in units:
            raise refusal(
                f"The unit of the column {column.title} is not known.", self.name, listing(units, 8)
            )
        parts = _NUMBER.fullmatch(text) if len(text) < 100 else None
        if not parts or parts[2] and parts[2] not in units:
            raise self.problem(row, column, "this is not a number.", "one such as 12.5")
        if parts[2] and column.unit and units[parts[2]] != units[column.unit]:
            raise self.problem(row, column, "the unit differs from the header's.")
        if _THOUSANDS.fullmatch(parts[1]) and not self._has_decimal_commas:
            raise self.problem(
                row, column, "the comma could mark decimals or thousands. Use a decimal point."
            )
        value = float(parts[1].replace(",", ".")) * units.get(parts[2] or column.unit, 1.0)
        if not abs(value) <= limits.LENGTH_MM:
            raise self.problem(row, column, "the number is too large.", f"at most {limits.LENGTH_MM:,.0f}")
        return value

    def length(self, row: Row, column: Column, smallest: float = 0.0) -> float | None:
        value = self.number(row, column)
        if value is not None and value < smallest:
            raise self.problem(row, column, "a length must be positive.")
        return value

    @cached_property
    def _has_decimal_commas(self) -> bool:
        cells = (_NUMBER.fullmatch(cell) for row in self.rows for cell in row.cells if len(cell) < 100)
        numbers = [parts[1] for parts in cells if parts]
        if any("," in number and not _THOUSANDS.fullmatch(number) for number in numbers):
            return True
        return self._delimiter == ";" and not any("." in number for number in numbers)

    def by_case(self, cases: Cases, findings: Findings) -> Iterator[tuple[str, Row]]:
        """The rows with their cases. Rows of no known case draw a warning."""
        strays = []
        for row in self.rows:
            with findings.collecting():
                if case := cases.find(row[self.case_column], self.name):
                    yield case, row
                else:
                    strays.append(row[self.case_column] or f"line {row.line}")
        if strays:
            findings.warn(f"Rows that fit no case were ignored: {listing(strays)}.", self.name)

    def one_per_case(self, cases: Cases, findings: Findings, optional: Iterable[str] = ()) -> dict[str, Row]:
        rows: dict[str, Row] = {}
        for case, row in self.by_case(cases, findings):
            if (first := rows.setdefault(case, row)) is not row:
                findings.refuse(f"Case {case} is on both line {first.line} and line {row.line}.", self.name)
        excused = {*rows, *optional}
        if missing := [case for case in cases.names if case not in excused]:
            used = {row.line for row in rows.values()}
            unused = listing(f"“{row[self.case_column]}”" for row in self.rows if row.line not in used)
            findings.refuse(
                f"No row for {counted(missing)}.", self.name, found=unused and f"rows for {unused}"
            )
        return rows


def _rows(lines: Iterable[Sequence[object]], name: str) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if number > limits.TABLE_ROWS:
            raise refusal("The table has too many rows.", name, f"at most {limits.TABLE_ROWS:,}")
        if not any(cell is not None and cell != "" for cell in line):
            continue
        cells = ["" if cell is None else str(cell).strip().strip("\ufeff\u200b") for cell in line]
        formulas = frozenset(index for index, cell in enumerate(line) if isinstance(cell, BareFormula))
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > limits.TABLE_COLUMNS:
            raise refusal("The table has too many columns.", name, f"at most {limits.TABLE_COLUMNS}")
        if cells:
            yield Row(number, cells, name, formulas)


def _header(rows: Iterable[Row]) -> Row | None:
    """The first row that names a case column, preferring one that has other columns too."""
    found = [
        row
        for row in islice(rows, _TITLE_ROWS)
        if any(_column(0, cell).key in CASE_COLUMNS for cell in row.cells)
    ]
    return max(found, key=lambda row: sum(map(bool, row.cells)), default=None)


def _no_header(name: str, found: str = "") -> Refused:
    return refusal("The table has no header row with a column named case.", name, found=found)


def _text_rows(file: File) -> tuple[str, list[Row]]:
    text = file.text()

    def rows(delimiter: str) -> Iterator[Row]:
        lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        return _rows(lines, file.name)

    try:
        headers = {delimiter: header for delimiter in ",;\t|" if (header := _header(rows(delimiter)))}
        if not headers:
            first = text.lstrip()[:200].splitlines()
            raise _no_header(file.name, f"“{printable(first[0])}”" if first else "an empty file")
        delimiter = max(headers, key=lambda delimiter: len(headers[delimiter].cells))
        return delimiter, [row for row in rows(delimiter) if row.line >= headers[delimiter].line]
    except csv.Error:
        raise refusal("A cell is far too long. Look for a quote that is never closed.", file.name) from None


def _sheet_rows(file: File) -> list[Row]:
    tables = {}
    for title, lines in read_sheets(file):
        rows = list(_rows(lines, file.name))
        if header := _header(rows):
            tables[title] = [row for row in rows if row.line >= header.line]
    if len(tables) > 1:
        raise refusal("More than one sheet lists cases. Keep one.", file.name, found=listing(tables))
    if not tables:
        raise _no_header(file.name)
    return tables.popitem()[1]
