"""Classification from a CSV. The reference's truth.csv and a submission both have the columns case, label."""

import csv
from collections import Counter
from pathlib import Path
from typing import Annotated

from pydantic import Field

from evaluation import Evaluator, Options
from evaluation.formats.archives import Files
from evaluation.formats.cases import read_case_list
from evaluation.formats.names import Cases, natural_key
from evaluation.formats.tables import Table
from evaluation.problems import Findings, Problem, listing, refusal
from evaluation.results import Description, Format, Metric, Result


class ClassificationOptions(Options):
    classes: Annotated[list[str], Field(min_length=2)]


class Classification(Evaluator):
    kind = "classification"
    version = "1"
    Options = ClassificationOptions

    def prepare(self) -> Description:
        findings = Findings()
        if not (file := self.files.table("truth")):
            raise refusal("The reference has no truth.csv.")
        table, listed = Table(file), read_case_list(self.files, findings)
        # Teams see this order. That of the file could be by class.
        cases = sorted(listed.names or [row[table.case_column] for row in table.rows], key=natural_key)
        self.truth = read_labels(table, cases, self.options.classes, findings)
        return Description(
            format=self.format(cases),
            metrics=[
                Metric(key="accuracy", label="Accuracy", unit="%", higher_is_better=True),
                Metric(key="balanced_accuracy", label="Balanced accuracy", unit="%", higher_is_better=True),
            ],
            rank_by="balanced_accuracy",
            tie_breakers=["accuracy"],
            strata=listed.strata,
            warnings=findings.warnings,
        )

    @classmethod
    def check(cls, format: Format, submission: Files) -> list[Problem]:
        return read_submission(format, submission)[1]

    def evaluate(self, submission: Files) -> Result:
        labels, warnings = read_submission(self.prepared.format, submission)
        sizes, cases = Counter(self.truth.values()), {}
        for case, label in self.truth.items():
            right = 100.0 * (labels[case] == label)
            # With this weight, the mean over the cases is the mean of the classes' recalls.
            weight = len(self.truth) / (len(sizes) * sizes[label])
            cases[case] = {"accuracy": right, "balanced_accuracy": right * weight}
        return self.result(cases, warnings=warnings)

    @classmethod
    def write_example(cls, format: Format, folder: Path) -> Path:
        path, first = folder / "example.csv", format.options["classes"][0]
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("case", "label"), *((case, first) for case in format.cases)])
        return path


def read_submission(format: Format, submission: Files) -> tuple[dict[str, str], list[Problem]]:
    """It sees only the format, so no message can give the truth away."""
    tables, findings = submission.tables(), Findings()
    if len(tables) != 1:
        raise refusal("Send one table with the columns case and label.", submission.name)
    labels = read_labels(Table(tables[0]), format.cases, format.options["classes"], findings)
    return labels, findings.warnings


def read_labels(table: Table, cases: list[str], classes: list[str], findings: Findings) -> dict[str, str]:
    column, known, labels = table.require("label"), {name.casefold(): name for name in classes}, {}
    for case, row in table.one_per_case(Cases(cases), findings).items():
        with findings.collecting():
            if row[column].casefold() not in known:
                raise table.problem(row, column, "this is not a class.", listing(classes))
            labels[case] = known[row[column].casefold()]
    findings.raise_if_refused()
    return labels
