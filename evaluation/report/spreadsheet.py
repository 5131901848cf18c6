"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

# Where the list separator is a semicolon, a spreadsheet also starts a cell after one, or after a line break.
FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """Text that a spreadsheet would run, such as `=1+1`, gets an apostrophe. Pass numbers as numbers.

    The byte-order mark makes Excel read the file as UTF-8.
    """
    text = io.StringIO()
    csv.writer(text).writerows([_as_text(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _as_text(cell: object) -> object:
    return cell if cell is None or isinstance(cell, int | float) else FORMULA.sub(r"\1'", str(cell))
