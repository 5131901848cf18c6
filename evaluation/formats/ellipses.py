"""Tables of ellipses, with the columns of the HC18 challenge."""

from ..metrics.biometry import Ellipse
from ..problems import Findings
from . import limits
from .rows import Column, Row
from .tables import ANGLE_UNITS, Table

COLUMNS = ("center_x_mm", "center_y_mm", "semi_axes_a_mm", "semi_axes_b_mm", "angle_rad")


def _spellings(name: str) -> tuple[str, str]:
    return name, name.replace("center", "centre").replace("axes", "axis")


def holds_ellipses(table: Table) -> bool:
    return any(table.column(*_spellings(name)) for name in COLUMNS)


class EllipseTable:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._columns: list[Column] = []
        findings = Findings()
        for name in COLUMNS:
            with findings.collecting():
                self._columns.append(table.require(*_spellings(name)))
        findings.raise_if_refused()

    def read(self, row: Row) -> Ellipse | None:
        """None where nothing was found: the cells are empty, or an axis is 0."""
        table = self._table
        x, y, a, b, angle = self._columns
        values = [
            table.number(row, x),
            table.number(row, y),
            table.length(row, a),
            table.length(row, b),
            table.number(row, angle, ANGLE_UNITS),
        ]
        given = [value for value in values if value is not None]
        if not given:
            return None
        if None in values:
            raise table.problem(row, self._columns[values.index(None)], "the value is missing.")
        ellipse = Ellipse(*given)
        if abs(ellipse.angle) > 6.3:
            raise table.problem(
                row, angle, "this is over a full turn. For degrees, name the column angle_deg."
            )
        return ellipse if min(ellipse.a, ellipse.b) >= limits.SMALLEST_MM else None
