"""The rows of anything that may be a table. It needs no header, and may have any size."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from ..formats import limits
from ..formats.files import File, reading
from ..problems import refusal
from .rows import Rows
from .walk import is_workbook

PIECE_BYTES = 16 * limits.MIB
PIECE_ROWS = 200_000
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def tables_in(file: File, start: int) -> Iterator[list[Rows]]:
    """Piece by piece, but for the first `start`. Each piece comes in every way that it can be read."""
    if file.kind == "xls":
        raise refusal("Excel's old format is not read: use xlsx.")
    if is_workbook(file):
        yield from islice(_sheets(file), start, None)
    elif file.kind == "unknown":
        yield from _texts(file, start)


def _texts(file: File, start: int) -> Iterator[list[Rows]]:
    with file.open() as stream:
        with reading(file.name):
            head = stream.read(512)
            mark = head[:2] if head.startswith(_UTF_16) else b""
            if len(_CONTROL.findall(head)) > 8 and not mark:  # no text has so many
                return
            stream.seek(start * PIECE_BYTES)
        while True:
            with reading(file.name):
                piece = stream.read(PIECE_BYTES)
            if not piece:
                return
            content = piece if piece.startswith(mark) else mark + piece
            text = File(file.name, len(content), partial(io.BytesIO, content)).text(len(content))
            delimiters = [delimiter for delimiter in ",;\t|" if delimiter in text] or [" "]
            yield [_split(text, delimiter) for delimiter in delimiters]


def _split(text: str, delimiter: str) -> Rows:
    """Line by line, so that a quote that is never closed hides nothing after it."""
    rows = []
    for line in text.splitlines():
        line = line[: csv.field_size_limit()]
        rows.append(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
    return rows


def _sheets(file: File) -> Iterator[list[Rows]]:
    import openpyxl

    content = io.BytesIO(file.read(256 * limits.MIB))
    with reading(file.name):
        book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record a wrong size
        lines = sheet.iter_rows(values_only=True)
        while True:
            with reading(file.name):
                rows = [_as_text(line) for line in islice(lines, PIECE_ROWS)]
            if not rows:
                break
            yield [rows]


def _as_text(cells: Iterable[object]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in cells]
