"""Runs the suite of checks on this kind. Install the package first."""

from evaluation.samples import csv_text
from evaluation.suite import Sample, check_kind

CASES = "abcdefghijkl"
TIMES = [3, 5, 5, 8, 9, 12, 14, 14, 20, 22, 30, 31]
EVENTS = [1, 1, 0, 1, 0, 1, 1, 1, 0, 1, 0, 0]


def truth(times, events):
    return {"truth.csv": csv_text("case,time,event", zip(CASES, times, events, strict=True))}


def risks(values):
    return {"risks.csv": csv_text("case,risk", zip(CASES, values, strict=False))}


SAMPLE = Sample(
    name="twelve patients",
    reference={
        "task.toml": 'kind = "survival"',
        "cases.csv": csv_text("case,hospital", zip(CASES, "AB" * 6, strict=True)),
        **truth(TIMES, EVENTS),
    },
    other_truth=truth(TIMES[::-1], [1] * 12),
    perfect=risks(range(12, 0, -1)),
    best={"concordance": 1},
    flawed=risks([9, 4, 7, 7, 2, 8, 3, 5, 5, 1, 4, 0]),
    malformed=[risks([1, 2]), risks(["high"] * 12)],
)


def test_it_passes_the_suite():
    check_kind([SAMPLE])
