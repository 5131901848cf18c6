"""TOML that a user wrote."""

import re
import tomllib
from typing import Any

from . import limits

# What a dot can stand in without parting keys: a comment, or one of the four kinds of string.
# A string that is never closed matches too, so that the search takes one pass whatever the text.
_COMMENT_OR_STRING = re.compile(
    r"""
      \#[^\n]*
    | \"{3} (?: [^"\\] | \\. | "(?!"") )*+ "{0,5}
    | '{3} (?: [^'] | '(?!'') )*+ '{0,5}
    | " (?: [^"\\\n] | \\. )*+ "?
    | ' [^'\n]*+ '?
    """,
    re.VERBOSE | re.DOTALL,
)
_KEY_OR_VALUE = re.compile(r"[^\n=,]+")


class TooDeep(ValueError):
    def __init__(self) -> None:
        super().__init__(f"Keys or values are nested too deeply: at most {limits.NESTING} levels are read")


def read_toml(text: str) -> dict[str, Any]:
    """Raises `TooDeep`, or another `ValueError` if the text is no TOML."""
    # tomllib's memory grows with the square of a dotted key's length, so this is checked first.
    bare = _COMMENT_OR_STRING.sub("", text)
    for part in _KEY_OR_VALUE.finditer(bare):
        if part[0].count(".") >= limits.NESTING:
            raise TooDeep
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise TooDeep from None
    _check_depth(table, limits.NESTING)
    return table


def _check_depth(value: Any, room: int) -> None:
    """So that no later step, such as quoting a wrong value, runs out of stack."""
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return
    if not room:
        raise TooDeep
    for item in value:
        _check_depth(item, room - 1)
