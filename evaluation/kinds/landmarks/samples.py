"""The small tasks on which the suite of checks tries this kind."""

import numpy as np

from ...samples import Sample, csv_text

CASES = [f"case{number}" for number in range(1, 13)]
NAMES = ["end_1", "end_2", "tip"]
BEST = {"mre": 0, "sdr": 100, "abs_error": 0}
TASK = 'kind = "landmarks"\n'
CALIPER = 'distances = { width = ["end_1", "end_2"] }\nunordered = ["width"]'


def _rows(seed: int, axes: int) -> list[list[object]]:
    random = np.random.default_rng(seed)
    return [[case, name, *random.integers(0, 30, axes).tolist()] for case in CASES for name in NAMES]


def _flat(rows: list[list[object]]) -> str:
    return csv_text("case,landmark,x_px,y_px", rows)


def _deep(rows: list[list[object]]) -> str:
    return csv_text("case,landmark,x_mm,y_mm,z_mm", rows)


def _by_two_raters(rows: list[list[object]]) -> str:
    """They agree, or no entry could be perfect against each of them."""
    return csv_text("rater,case,landmark,x_mm,y_mm,z_mm", [[rater, *row] for rater in "AB" for row in rows])


_ABOUT = [(case, 0.5, 0.25, place // 2, "AB"[place // 6]) for place, case in enumerate(CASES)]

SAMPLES = [
    Sample(
        name="pixels, with a caliper and gaps",
        reference={
            "task.toml": TASK + CALIPER,
            "truth.csv": _flat(_rows(1, 2)[4:]),
            "cases.csv": csv_text("case,row_mm,column_mm,patient,site", _ABOUT),
        },
        other_truth={"truth.csv": _flat(_rows(2, 2)[::-1][2:])},
        perfect={"points.csv": _flat(_rows(1, 2))},
        best=BEST,
        flawed={"points.csv": _flat(_rows(3, 2))},
        malformed=[{"points.csv": _flat(_rows(1, 2)[4:])}, {"points.csv": _deep(_rows(1, 3))}],
    ),
    Sample(
        name="millimeters in 3-D, by two raters",
        reference={"task.toml": TASK, "truth.csv": _by_two_raters(_rows(1, 3))},
        other_truth={"truth.csv": _by_two_raters(_rows(2, 3)[1:])},
        perfect={"points.csv": _deep(_rows(1, 3))},
        best=BEST,
        flawed={"points.csv": _deep(_rows(3, 3))},
        malformed=[{"points.csv": _deep(_rows(1, 3)).replace("_mm", "_px")}],
    ),
]
