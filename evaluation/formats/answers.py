"""The two tables of a task whose truth is a table: the organizers' and a team's."""

from ..problems import Findings, refusal
from .archives import Files, names_of
from .cases import CaseList, in_natural_order
from .names import Cases, counted
from .tables import Table


def truth_table(reference: Files) -> Table:
    file = reference.table("truth")
    if file is None:
        raise refusal("The truth is missing.", expected="truth.csv", found=names_of(reference))
    return Table(file)


def cases_of(truth: Table, listed: CaseList, findings: Findings) -> Cases:
    """Those of cases.csv if there is one, and else those of the truth, in an order that tells nothing."""
    named = truth.case_names(findings)
    cases = Cases(in_natural_order(listed.names or named))
    unlisted = [case for case in named if listed.names and not cases.find(case, truth.name)]
    if unlisted:
        findings.refuse(f"It lacks {counted(unlisted)}, which {truth.name} has.", "cases.csv")
    findings.raise_if_refused()
    return cases


def submitted_table(submission: Files, findings: Findings) -> Table:
    tables = submission.tables()
    if not tables:
        raise refusal("There is no table.", submission.name, "one CSV or xlsx file", names_of(submission))
    if len(tables) > 1:
        raise refusal("There is more than one table. Keep one.", submission.name, found=names_of(tables))
    for file in submission:
        if file is not tables[0]:
            findings.warn("Ignored, because only the table is scored.", file.name)
    return Table(tables[0])
