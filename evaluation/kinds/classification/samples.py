"""What `evaluation.suite` tries this kind on."""

import numpy as np

from ...samples import Sample, csv_text
from .options import METRICS

CASES = [f"case{number}" for number in range(1, 13)]
SITES = csv_text("case,site", zip(CASES, "AAAAABBBBBBB", strict=True))
BEST = {key: 100 if metric.unit else 1 for key, metric in METRICS.items()} | {"brier": 0}
EVERY_METRIC = f"metrics = {list(METRICS)}"
UNGRADED_METRICS = f"metrics = {[key for key in METRICS if key != 'quadratic_kappa']}"

SICK = np.array([0, 1, 0, 0, 1, 0, 1, 0, 0, 0, 1, 0])
GRADES = np.array([0, 1, 2, 0, 0, 1, 2, 2, 0, 1, 0, 0])
FINDINGS = np.column_stack([SICK, GRADES == 0, GRADES > 0]).astype(int)
NOISE = np.random.default_rng(0).integers(0, 8, (len(CASES), 3)) / 10  # with ties


def _table(titles: str, values: np.ndarray) -> str:
    cells = values.reshape(len(CASES), -1).tolist()
    return csv_text(f"case,{titles}", ([case, *own] for case, own in zip(CASES, cells, strict=True)))


def _reference(options: str, titles: str, truth: np.ndarray) -> dict[str, str]:
    task = f'kind = "classification"\n{options}'
    return {"task.toml": task, "cases.csv": SITES, "truth.csv": _table(titles, truth)}


DIAGNOSES = np.array(["nevus", "melanoma", "keratosis"])[GRADES]
ONE_HOT = np.eye(3)[GRADES]

SAMPLES = [
    Sample(
        name="labels, and no options",
        reference=_reference("", "label", DIAGNOSES),
        other_truth={"truth.csv": _table("label", DIAGNOSES[::-1])},
        perfect={"calls.csv": _table("label", DIAGNOSES)},
        best=BEST,
        flawed={"calls.csv": _table("label", np.roll(DIAGNOSES, 1))},
        malformed=[{"calls.csv": _table("label", GRADES)}, {"calls.csv": _table("score", SICK)}],
    ),
    Sample(
        name="two classes",
        reference=_reference(EVERY_METRIC, "label", SICK),
        other_truth={"truth.csv": _table("label", 1 - SICK)},
        perfect={"scores.csv": _table("score", SICK)},
        best=BEST,
        flawed={"scores.csv": _table("score", abs(SICK - NOISE[:, 0]))},
        malformed=[{"scores.csv": _table("label", SICK)}, {"scores.csv": _table("score", SICK * 2)}],
    ),
    Sample(
        name="grades",
        reference=_reference(EVERY_METRIC, "grade", GRADES),
        other_truth={"truth.csv": _table("grade", 2 - GRADES)},
        perfect={"scores.csv": _table("0,1,2", ONE_HOT)},
        best=BEST,
        flawed={"scores.csv": _table("0,1,2", abs(ONE_HOT - NOISE))},
        malformed=[{"scores.csv": _table("0,1", ONE_HOT[:, :2])}],
    ),
    Sample(
        name="several labels at once",
        reference=_reference(UNGRADED_METRICS, "mass,edema,effusion", FINDINGS),
        other_truth={"truth.csv": _table("mass,edema,effusion", 1 - FINDINGS)},
        perfect={"scores.csv": _table("mass,edema,effusion", FINDINGS)},
        best=BEST,
        flawed={"scores.csv": _table("mass,edema,effusion", abs(FINDINGS - NOISE))},
        malformed=[{"scores.csv": _table("label", DIAGNOSES)}],
    ),
]
