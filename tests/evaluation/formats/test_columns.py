"""Whole columns of a table are read fast, and as their cells are one by one."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.formats import limits
from evaluation.formats.cases import in_natural_order
from evaluation.formats.files import File
from evaluation.formats.names import Cases, natural_key
from evaluation.formats.tables import PROBLEMS_PER_COLUMN, Table
from evaluation.problems import Findings, Refused


@pytest.fixture(scope="module")
def table_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("columns") / "table.csv"

    def table(text):
        path.write_text(text, encoding="utf-8")
        return Table(File.at(path))

    return table


ODD = ["", "nan", "inf", "1_0", "٣", "1e999", "1e", ".", "-", "1,5", "2 mm", "0" * 120, "1E3", "+.5", "2e6"]
CELLS = st.floats(-1e5, 1e5).map(repr) | st.sampled_from(ODD)


@given(cells=st.lists(CELLS, min_size=1, max_size=3), title=st.sampled_from(["x", "x (cm)", "x (px)"]))
def test_a_column_is_read_as_its_cells_are(table_of, cells, title):
    table = table_of(f"case;{title}\n" + "".join(f"c{place};{cell}\n" for place, cell in enumerate(cells)))
    column = table.require("x")
    careful = Findings()
    expected = [math.nan] * len(cells)
    for place, row in enumerate(table.rows):
        with careful.collecting():
            value = table.number(row, column)
            expected[place] = math.nan if value is None else value

    fast = Findings()
    values = table.numbers(table.rows, column, fast, required=False)
    assert list(map(repr, values)) == list(map(repr, expected))
    assert fast.problems == careful.problems


def test_an_empty_cell_is_refused_with_its_line(table_of):
    table = table_of("case,x\na,1\nb,\n")
    findings = Findings()
    table.numbers(table.rows, table.require("x"), findings)
    assert [problem.message for problem in findings.problems] == ["Line 3, column x: a number is missing."]


def test_a_column_of_words_draws_few_messages(table_of):
    table = table_of("case,x\n" + "".join(f"c{number},high\n" for number in range(500)))
    findings = Findings()
    table.numbers(table.rows, table.require("x"), findings)
    assert len(findings.problems) == PROBLEMS_PER_COLUMN + 1
    assert "Further lines" in findings.problems[-1].message


def test_rows_come_in_the_order_of_the_cases(table_of):
    table = table_of("case,x\nB.png,2\na,1\n")
    assert table.case_names(Findings()) == ["B", "a"]
    assert [row.line for row in table.in_order(Cases(["a", "b"]), Findings())] == [3, 2]
    with pytest.raises(Refused, match="No row for case c"):
        table.in_order(Cases(["a", "b", "c"]), Findings())


def test_a_table_of_too_many_cells_is_refused(table_of, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_CELLS", 5)
    with pytest.raises(Refused, match="too many cells"):
        table_of("case,x\na,1\nb,2\n")


@given(st.lists(st.from_regex(r"a[0-9]{2}_[0-9]", fullmatch=True) | st.text("a019_", max_size=5)))
def test_the_natural_order_is_the_same_by_either_way(names):
    assert in_natural_order(names) == sorted(names, key=natural_key)
