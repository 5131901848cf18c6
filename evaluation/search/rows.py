"""Whether a table's rows give a truth's values away, in any order and under any titles. It needs no NumPy."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from ..formats.names import fold, stem, tokens
from ..problems import printable
from .records import Columns

AGREEMENT = 0.9  # beyond chance, where 1 is a perfect copy
ENOUGH_BITS = 10  # chance does as well once in a thousand times
FEWEST_CASES = 4  # for a whole column that has fewer bits than that
CASE_COLUMNS_TRIED = 3

Rows = Sequence[Sequence[str]]


def plain_value(cell: str) -> str:
    """One spelling. A number keeps four digits, which survive rounding and single precision."""
    text = printable(fold(cell).strip(), 200)
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return {"true": "1", "false": "0"}.get(text, text)
    return f"{number + 0:.4g}" if math.isfinite(number) else ""


def _plain_name(cell: str) -> tuple[str, ...]:
    """Without folders, suffixes, separators and leading zeros."""
    words = tokens(stem(cell[:255]).removesuffix(".0"))
    return tuple(word.lstrip("0") for word in words)


class _Column:
    def __init__(self, values: dict[str, list[str]]) -> None:
        self.values = {case: set(its_values) for case, its_values in values.items()}
        self.counts = Counter(value for its_values in self.values.values() for value in its_values)

    def given_away(self, pairs: set[tuple[str, str]]) -> set[str]:
        """The cases whose values are among these pairs of a case and a value, unless chance explains it.

        So neither an example submission nor the training labels count, even under the same case names.
        """
        pairs = {(case, value) for case, value in pairs if case in self.values}
        right = {(case, value) for case, value in pairs if value in self.values[case]}
        by_chance = sum(self.counts[value] for _, value in pairs) / len(self.values)
        cases = {case for case, _ in right}
        if len(self.values) == 1:  # nothing says what chance would do
            by_chance = 0
        if len(right) - by_chance <= AGREEMENT * (len(pairs) - by_chance):
            return set()
        is_whole = len(cases) == len(self.values) and len(cases) >= FEWEST_CASES
        bits = sum(self._bits(value) for _, value in right)
        return cases if is_whole or bits >= ENOUGH_BITS else set()

    def _bits(self, value: str) -> float:
        """How unlikely a right guess is."""
        digits = value.replace(".", "").lstrip("-0")
        if self.counts[value] == 1 and digits.isdigit() and len(digits) == 4:
            return ENOUGH_BITS
        return math.log2(len(self.values) / self.counts[value])


class TruthTable:
    def __init__(self, columns: Columns) -> None:
        self._columns = {title: _Column(values) for title, values in columns.items()}
        self._cases = {_plain_name(case): case for values in columns.values() for case in values}

    def given_away(self, rows: Rows) -> dict[str, set[str]]:
        """For each column of the truth that the rows hold, the cases that they hold it for."""
        found: dict[str, set[str]] = defaultdict(set)
        for case_column, cases in self._case_columns(rows):
            pairs: dict[int, set[tuple[str, str]]] = defaultdict(set)
            for number, case in cases.items():
                for index, cell in enumerate(rows[number]):
                    value = plain_value(cell)
                    if value and index != case_column:
                        pairs[index].add((case, value))
            for title, column in self._columns.items():
                for its_pairs in pairs.values():
                    found[title] |= column.given_away(its_pairs)
        return {title: cases for title, cases in found.items() if cases}

    def _case_columns(self, rows: Rows) -> list[tuple[int, dict[int, str]]]:
        """The columns that name the most cases, each with the case of every row that has one."""
        named: dict[int, dict[int, str]] = defaultdict(dict)
        for number, row in enumerate(rows):
            for index, cell in enumerate(row):
                case = self._cases.get(_plain_name(cell))
                if case:
                    named[index][number] = case
        ranked = sorted(named.items(), key=lambda item: -len(set(item[1].values())))
        return ranked[:CASE_COLUMNS_TRIED]
