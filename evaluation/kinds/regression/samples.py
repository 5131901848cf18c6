"""The small tasks on which the suite of checks tries this kind."""

from ...samples import Sample, csv_text

CASES = [f"case{number}" for number in range(1, 13)]
AGES = [14, 90, 33, 33, 151, 72, 120, 8, 64, 199, 90, 45]
WEIGHTS = [9.5, 27.0, 14.1, 13.2, 44.8, 21.5, 33.0, 8.1, 19.9, 61.3, 25.4, 16.0]
BEST = {"mae": 0, "rmse": 0, "pearson": 1, "spearman": 1}
TASK = 'kind = "regression"'


def _ages(ages: list[int]) -> str:
    return csv_text("case,age", zip(CASES, ages, strict=True))


def _both(ages: list, weights: list) -> str:
    return csv_text("case,age (months),weight (kg)", zip(CASES, ages, weights, strict=True))


_PATIENTS = [(case, place // 2, "AB"[place // 6]) for place, case in enumerate(CASES)]
_SORTED_BY_AGE = sorted(zip(CASES, AGES[::-1], strict=True), key=lambda row: row[1])

SAMPLES = [
    Sample(
        name="one quantity",
        reference={"task.toml": TASK, "truth.csv": _ages(AGES)},
        other_truth={"truth.csv": csv_text("case,age", _SORTED_BY_AGE)},
        perfect={"ages.csv": _ages(AGES)},
        best=BEST,
        flawed={"ages.csv": _ages([round(age, -2) for age in AGES])},
        malformed=[{"ages.csv": _ages(AGES).replace("age", "size")}],
    ),
    Sample(
        name="two quantities, with gaps",
        reference={
            "task.toml": TASK,
            "truth.csv": _both(AGES, ["", "", *WEIGHTS[2:]]),
            "cases.csv": csv_text("case,patient,site", _PATIENTS),
        },
        other_truth={"truth.csv": _both(["", *sorted(AGES[1:])], WEIGHTS[::-1])},
        perfect={"both.csv": _both(AGES, WEIGHTS)},
        best=BEST,
        flawed={"both.csv": _both(sorted(AGES), [20] * len(CASES))},
        malformed=[
            {"both.csv": _both(AGES, ["", "", *WEIGHTS[2:]])},
            {"both.csv": _both(AGES, WEIGHTS).replace("months", "years")},
        ],
    ),
]
