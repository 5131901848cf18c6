"""Survival prediction, scored by Harrell's concordance index.

The reference's truth.csv has the columns case, time and event, which is 1 for an event at that time and 0 if
follow-up ended without one. A submission has the columns case and risk: the higher, the sooner the event.
"""

import csv
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from evaluation import Evaluator, Options
from evaluation.formats.answers import cases_of, submitted_table, truth_table
from evaluation.formats.archives import Files, warn_of_unused
from evaluation.formats.cases import read_case_list
from evaluation.formats.names import Cases
from evaluation.formats.tables import Table
from evaluation.presentation import Presentation
from evaluation.problems import Findings, Problem, refusal
from evaluation.reducers import Columns, Reducer, Statistic
from evaluation.results import Description, Format, Metric, Result

MOST_CASES = 3000  # every pair of cases is kept in memory


def comparable_pairs(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """[i, j] is whether case i is known to have had its event before case j."""
    has_event = event == 1
    is_earlier = time[:, None] < time
    leaves_then = (time[:, None] == time) & ~has_event  # still free of the event at that time
    return has_event[:, None] & (is_earlier | leaves_then)


def concordance(columns: Columns) -> Statistic:
    """The share of comparable pairs in which the earlier event has the higher risk. Equal risks count half.

    This is a reducer. What does not depend on the sample of cases is worked out here, once for each entry.
    """
    risk = columns["risk"]
    comparable = comparable_pairs(columns["time"], columns["event"]).astype(float)
    credit = comparable * ((risk[:, None] > risk) + 0.5 * (risk[:, None] == risk))

    def statistic(weights: np.ndarray) -> np.ndarray:
        # A pair counts as often as the product of its cases' weights. Without any pair, 0 / 0 is NaN.
        earned = ((weights @ credit) * weights).sum(axis=1)
        possible = ((weights @ comparable) * weights).sum(axis=1)
        return earned / possible

    return statistic


class Survival(Evaluator):
    kind = "survival"
    version = "1"

    def prepare(self) -> Description:
        findings = Findings()
        table = truth_table(self.files)
        listed = read_case_list(self.files, findings)
        warn_of_unused(self.files, [self.files.table("truth"), self.files.table("cases")], findings)
        cases = cases_of(table, listed, findings)  # sorted by name: the file's own order could be by time
        if len(cases.names) > MOST_CASES:
            raise refusal("There are too many cases.", table.name, f"at most {MOST_CASES:,}")

        self.truth = read_numbers(table, cases, ["time", "event"], findings)
        if not np.isin(self.truth["event"], [0, 1]).all():
            raise refusal("Each event must be 0 or 1.", table.name)
        if not comparable_pairs(self.truth["time"], self.truth["event"]).any():
            raise refusal("No case is known to outlast another, so there is nothing to rank by.", table.name)
        return Description(
            format=self.format(cases.names),
            metrics=[Metric(key="concordance", label="C-index", higher_is_better=True, over_cases="set")],
            rank_by="concordance",
            is_secret=True,  # the observations hold each case's time and event
            classes=self.truth["event"].astype(int).tolist(),  # so that every resample has events
            strata=listed.strata,
            warnings=findings.warnings,
        )

    @classmethod
    def reducers(cls, options: Options) -> Mapping[str, Reducer]:
        return {"concordance": concordance}

    @classmethod
    def present(cls, description: Description) -> Presentation:
        return Presentation(
            instructions="Send a table of `case` and `risk`. A higher risk means an earlier event.",
            definitions={
                "concordance": "Harrell's concordance index: the share of comparable pairs of cases in which "
                "the earlier event has the higher risk, with equal risks counting half"
            },
        )

    @classmethod
    def check(cls, format: Format, submission: Files) -> list[Problem]:
        findings = Findings()
        read_risks(format, submission, findings)
        return findings.warnings

    def evaluate(self, submission: Files) -> Result:
        findings = Findings()
        risks = read_risks(self.prepared.format, submission, findings)
        return self.result(observations={"risk": risks, **self.truth}, warnings=findings.warnings)

    @classmethod
    def write_example(cls, format: Format, folder: Path) -> Path:
        path = folder / "example.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["case", "risk"])
            writer.writerows([case, 0] for case in format.cases)
        return path


def read_risks(format: Format, submission: Files, findings: Findings) -> np.ndarray:
    """It sees only the format, so no message can give the truth away."""
    table = submitted_table(submission, findings)
    return read_numbers(table, Cases(format.cases), ["risk"], findings)["risk"]


def read_numbers(table: Table, cases: Cases, titles: list[str], findings: Findings) -> dict[str, np.ndarray]:
    """Each of these columns, in the order of the cases. Raises `Refused` with every bad cell at once."""
    columns = {title: table.require(title) for title in titles}
    rows = table.in_order(cases, findings)
    numbers = {}
    for title, column in columns.items():
        units = {column.unit: 1.0}  # only the order counts, so any unit will do
        numbers[title] = np.array(table.numbers(rows, column, findings, units, largest=1e30))
    findings.raise_if_refused()
    return numbers
