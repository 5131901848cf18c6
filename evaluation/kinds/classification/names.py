"""Which class a cell or a column's title means, and the order of classes that nobody has listed."""

import re
from collections.abc import Iterable, Sequence

from ...formats.names import fold, natural_key, tokens
from ...formats.rows import Column
from ...formats.tables import Table
from ...problems import refusal

LABEL_COLUMNS = ("label", "class", "grade", "prediction", "diagnosis")
SCORE_COLUMNS = ("score", "probability", "prob", "likelihood")
GRADE_WORDS = ("grade", "level", "stage", "severity")

_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,9}")
_NEGATIVE_WORDS = {
    *("negative", "neg", "no", "false", "absent", "none"),
    *("normal", "healthy", "benign", "control"),
}
_NEGATIVE_LETTERS = {("b", "m"), ("n", "y"), ("n", "p"), ("f", "t")}  # each with its opposite
_NEGATIONS = ("no", "non", "not", "n")


def plain(name: str) -> str:
    """The form in which names are compared. Programs write the class 1 as 1.0 too.

    >>> plain(" Benign "), plain("2.0")
    ('benign', '2')
    """
    name = " ".join(fold(name).replace("−", "-").split())
    name = name.removeprefix("'")  # which keeps a spreadsheet from taking +1 for a formula
    return re.sub(r"^([+-]?[0-9]+)[.,]0+$", r"\1", name)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", plain(name))


def are_numbers(names: Iterable[str]) -> bool:
    return all(_WHOLE_NUMBER.fullmatch(plain(name)) for name in names)


def is_scale(title: str, classes: Sequence[str]) -> bool:
    """Whether a column plainly holds grades."""
    return len(classes) > 2 and are_numbers(classes) and not set(tokens(title)).isdisjoint(GRADE_WORDS)


def distinct(cells: Iterable[str]) -> list[str]:
    """Each class once. Neither their order nor their spelling depends on the order of the cells."""
    spellings: dict[str, str] = {}
    for cell in sorted(set(cells)):
        spellings.setdefault(plain(cell), " ".join(cell.split()))
    if are_numbers(spellings):
        return sorted(spellings, key=int)
    return sorted(spellings.values(), key=natural_key)


def negative_first(first: str, second: str) -> list[str] | None:
    """None if the names do not show which of two classes is the finding.

    >>> negative_first("abnormal", "normal"), negative_first("left", "right")
    (['normal', 'abnormal'], None)
    """
    if are_numbers([first, second]):
        return sorted([first, second], key=lambda name: int(plain(name)))
    if _is_negative(first, second) == _is_negative(second, first):
        return None
    return [first, second] if _is_negative(first, second) else [second, first]


def _is_negative(name: str, other: str) -> bool:
    own = _letters(name)
    opposite = _letters(other)
    negations = [word + opposite for word in _NEGATIONS]
    return own in _NEGATIVE_WORDS or own in negations or (own, opposite) in _NEGATIVE_LETTERS


def other_columns(table: Table) -> list[Column]:
    return [column for column in table.columns if column != table.case_column]


def class_columns(table: Table, classes: Sequence[str]) -> dict[str, Column]:
    """The column of each class that has one, such as `MEL` or `prob_mel`."""
    by_title: dict[str, list[Column]] = {}
    by_letters: dict[str, list[Column]] = {}
    known = {plain(name) for name in classes}
    for column in other_columns(table):
        title = plain(column.title)
        if title not in known:
            title = re.sub(r"^(score|probability|prob|p)[ _:]", "", title)
        by_title.setdefault(title, []).append(column)
        by_letters.setdefault(_letters(title), []).append(column)
    if len({_letters(name) for name in classes}) < len(classes):
        by_letters = {}  # as with ER+ and ER-, only the whole title tells

    found = {}
    for name in classes:
        columns = by_title.get(plain(name)) or by_letters.get(_letters(name), [])
        if len(columns) > 1:
            raise refusal(f"There is more than one column {name}.", table.name)
        if columns:
            found[name] = columns[0]
    return found
