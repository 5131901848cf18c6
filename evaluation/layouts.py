"""How to lay out a reference by hand, from the file layout.toml in each built-in kind's folder.

The files are read as data, without the kinds' code, so the site can show them without NumPy.
"""

import tomllib
from pathlib import Path

from .results import Record

KINDS = Path(__file__).parent / "kinds"


class Layout(Record):
    title: str
    files: str  # a listing of the zip
    note: str
    task: str  # a task.toml that works as it is, with further options as comments


def layouts() -> list[Layout]:
    paths = sorted(KINDS.glob("*/layout.toml"))
    return [Layout(**tomllib.loads(path.read_text(encoding="utf-8"))) for path in paths]
