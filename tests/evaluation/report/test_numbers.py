import csv
import doctest
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.report import numbers
from evaluation.report.names import in_order
from evaluation.report.spreadsheet import csv_bytes


def test_the_examples_in_the_docstrings():
    outcome = doctest.testmod(numbers)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize(
    ("value", "figures", "text"),
    [
        (6.37e-6, 3, "6.37e-6"),
        (99.996, 4, "100.0"),
        (-0.0, 4, "0"),
        (9.9996e-4, 4, "0.001000"),
        (-2.5e7, 2, "-2.5e7"),
    ],
)
def test_significant_figures(value, figures, text):
    assert numbers.significant(value, figures) == text


@settings(derandomize=True, database=None)
@given(st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1, max_size=6))
def test_a_column_keeps_the_order_and_the_size_of_its_values(values):
    shown = [float(text) for text in numbers.column(values)]
    assert shown == pytest.approx(values, rel=5e-3)
    assert all(
        (a < b) == (x < y)
        for a, x in zip(values, shown, strict=True)
        for b, y in zip(values, shown, strict=True)
    )


def test_a_column_of_means_keeps_small_values_and_gaps():
    pairs = [(12.345, 3.2), (0.0123, 0.004), (1.0, None), (None, None)]
    assert numbers.mean_sd_column(pairs) == ["12.345 ± 3.200", "0.012 ± 0.004", "1.000", "–"]


def read(content, delimiter=","):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=delimiter))


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =1+1", "\t=1+1", "＝1+1"])
def test_a_formula_stays_text(text):
    ((cell,),) = read(csv_bytes([[text]]))
    assert cell.startswith("'") and cell.replace("'", "") == text


def test_it_stays_text_where_semicolons_separate_cells():
    assert read(csv_bytes([[1, "a;=1+1;"]]), delimiter=";") == [["1,a", "'=1+1", ""]]


def test_numbers_and_ordinary_text_are_unchanged():
    row = [-2.5, 6.37e-6, None, 'Équipe "A", B', "U-Net = good"]
    assert read(csv_bytes([row])) == [["-2.5", "6.37e-06", "", 'Équipe "A", B', "U-Net = good"]]


@pytest.mark.parametrize(
    "names", [["Low", "Medium", "High"], ["9 weeks", "21 weeks"], ["case2", "case10", "x"], ["0.25", "0.5"]]
)
def test_names_sort_as_people_expect(names):
    assert in_order(reversed(names)) == names
