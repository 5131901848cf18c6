"""Build the report of a frozen snapshot or a publication."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from evaluation.ranking.records import Contender
from evaluation.ranking.snapshot import Publication, Snapshot
from evaluation.results import Description, Result

from . import data, latex, page, pictures
from .blocks import utc
from .document import Chart, Document, Gallery, Section, Table
from .sections import cases, methods, plots, scores, standings
from .spreadsheet import csv_bytes
from .study import Study, Viewer

SECTIONS = {
    "Ranking": standings.ranking,
    "Methods": methods.methods,
    "Observer variability": scores.variability,
    "Results": scores.results,
    "Results by subgroup": scores.strata,
    "Agreement of measurements": scores.agreement,
    "Plots": plots.plots,
}
# A kind's own sections stand between these two groups.
LATER_SECTIONS = {
    "Single cases": cases.cases,
    "Stability of the ranking": standings.stability,
    "Teams and their methods": standings.participants,
    "Provenance": standings.provenance,
}


@dataclass
class Report:
    """It shows the reference, so it is for organizers until the reference is public."""

    html: str
    files: dict[str, bytes]  # the zip's members, by path

    @property
    def figures(self) -> dict[str, bytes]:
        """Each chart's SVG, by name."""
        svgs = {path: content for path, content in self.files.items() if path.endswith(".svg")}
        return {path.removeprefix("figures/").removesuffix(".svg"): svg for path, svg in svgs.items()}

    @property
    def zip(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for path, content in self.files.items():
                member = zipfile.ZipInfo(path)  # with a fixed date, so that one report is always one file
                member.external_attr = 0o644 << 16
                archive.writestr(
                    member, content, zipfile.ZIP_STORED if path.endswith(".png") else zipfile.ZIP_DEFLATED
                )
        return buffer.getvalue()


def build_report(
    source: Snapshot | Publication,
    description: Description,
    results: Mapping[str, Result],
    view: Viewer | None = None,
    observed: Mapping[str, Contender] | None = None,
    secret_seed: str = "",
) -> Report:
    """`results` are the frozen entries' own, by entry id. Without `view` there are no pictures of cases.

    Sealed entries need `observed`, which has their observations by entry id, and the `secret_seed`.
    """
    snapshot = source.snapshot if isinstance(source, Publication) else source
    if isinstance(source, Publication) and source.ended_early:
        snapshot = snapshot.model_copy(update={"rule_changes": [*snapshot.rule_changes, source.ended_early]})
    snapshot = snapshot.model_copy(update={"can_fail": snapshot.can_fail or description.can_fail})
    study = Study(snapshot, description, results, view, observed, secret_seed)
    document = Document(
        title=snapshot.challenge,
        subtitle=" · ".join(part for part in (snapshot.task, snapshot.phase) if part),
        status=_status(source),
        sections=_sections(study),
    )
    html = page.html(document)
    files = {
        "report.html": html.encode(),
        "report.tex": latex.report(document).encode(),
        **dict(_parts(document)),
    }
    files |= {f"data/{name}.csv": csv_bytes(rows(study)) for name, rows in data.FILES.items()}
    return Report(html, files)


def _sections(study: Study) -> list[Section]:
    own = study.kind.report_sections(study)
    standard = SECTIONS | LATER_SECTIONS
    added = [title for title in own if title not in standard]
    sections = []
    for title in (*SECTIONS, *added, *LATER_SECTIONS):
        blocks = list(own[title] if title in own else standard[title](study))
        if blocks:
            sections.append(Section(title, blocks))
    return sections


def _status(source: Snapshot | Publication) -> str:
    if isinstance(source, Snapshot):
        return f"Results as of {utc(source.frozen_at)}. Not published."
    correction = f" Correction: {source.correction}" if source.correction else ""
    return (
        f"Final results, version {source.version}. Frozen {utc(source.snapshot.frozen_at)}, published "
        f"{utc(source.published_at)}. Content hash {source.content_hash}.{correction}"
    )


def _parts(document: Document) -> Iterator[tuple[str, bytes]]:
    for block in document.blocks():
        match block:
            case Table():
                yield f"tables/{block.name}.csv", csv_bytes(block.csv_rows())
                yield f"tables/{block.name}.tex", latex.table(block).encode()
            case Chart():
                yield f"figures/{block.name}.svg", block.svg
                yield f"figures/{block.name}.pdf", block.pdf
            case Gallery():
                yield from (
                    (f"pictures/{each.name}.png", pictures.png(each.image)) for each in block.pictures
                )
