"""An organizer's own kind of task, written from the manual of 0.1.0 and its example.

Never adapt it to later code: it stands for the plug-ins that we cannot edit.
"""

from pathlib import Path

from evaluation import Evaluator, Options
from evaluation.formats.archives import Files
from evaluation.formats.cases import read_case_list
from evaluation.formats.names import Cases, natural_key
from evaluation.formats.tables import Table
from evaluation.problems import Findings, Problem, listing, refusal
from evaluation.results import Description, Format, Metric, Result


class GradingOptions(Options):
    grades: list[str]


class Grading(Evaluator):
    kind = "grading"
    version = "1"
    Options = GradingOptions

    def prepare(self) -> Description:
        findings = Findings()
        listed = read_case_list(self.files, findings)
        cases = sorted(listed.names, key=natural_key)
        self.truth = read_grades(Table(self.files.table("truth")), cases, self.options.grades)
        return Description(
            format=self.format(cases),
            metrics=[
                Metric(key="steps", label="Steps off", unit="", higher_is_better=False),
                Metric(key="exact", label="Exact", unit="%", higher_is_better=True),
            ],
            rank_by="steps",
            tie_breakers=["exact"],
            strata=listed.strata,
            warnings=findings.warnings,
        )

    @classmethod
    def check(cls, format: Format, submission: Files) -> list[Problem]:
        read_submission(format, submission)
        return []

    def evaluate(self, submission: Files) -> Result:
        given = read_submission(self.prepared.format, submission)
        cases = {}
        for case, grade in self.truth.items():
            steps = abs(given[case] - grade)
            cases[case] = {"steps": float(steps), "exact": 100.0 * (steps == 0)}
        return self.result(cases, warnings=[])

    @classmethod
    def write_example(cls, format: Format, folder: Path) -> Path:
        lowest = format.options["grades"][0]
        rows = [f"{case},{lowest}\n" for case in format.cases]
        path = folder / "example.csv"
        path.write_text("case,grade\n" + "".join(rows))
        return path


def read_submission(format: Format, submission: Files) -> dict[str, int]:
    tables = submission.tables()
    if len(tables) != 1:
        raise refusal("Send one table with the columns case and grade.", submission.name)
    return read_grades(Table(tables[0]), format.cases, format.options["grades"])


def read_grades(table: Table, cases: list[str], grades: list[str]) -> dict[str, int]:
    column = table.require("grade")
    findings = Findings()
    found = {}
    for case, row in table.one_per_case(Cases(cases), findings).items():
        with findings.collecting():
            if row[column] not in grades:
                raise table.problem(row, column, "this is not a grade.", listing(grades))
            found[case] = grades.index(row[column])
    findings.raise_if_refused()
    return found
