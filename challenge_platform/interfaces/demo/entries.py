"""Who submits what. Every entry is a real upload, scored by the real worker."""

import io
import platform
from collections.abc import Iterator
from itertools import cycle

from django.core.files.base import ContentFile
from matplotlib.figure import Figure

from evaluation.kits.demo import Entry

from ...challenges.models import Phase
from ...submissions.services import submit
from ...teams.applications import baseline_team
from ...teams.models import Team
from . import people

MOST_METHODS = 5  # on one board
CROWDED_TASKS = ("reconstruction", "head")  # where, with more teams than that, all enter and repeat methods


def _note() -> bytes:
    page = Figure(figsize=(8.3, 11.7))
    pdf = io.BytesIO()
    page.text(0.1, 0.9, "A demo's technical note. The method is one of the starter kits' baselines.")
    page.savefig(pdf, format="pdf")
    return pdf.getvalue()


NOTE = _note()


def _assign(phase: Phase, teams: list[Team], entries: list[Entry]) -> Iterator[tuple[Team, Entry]]:
    own, *rivals = teams
    if phase.task.slug == "reconstruction":  # the kits list these from the worst, the others from the best
        fbp, *rest = entries
        yield baseline_team(people.account("organizer"), phase.challenge, fbp.name), fbp
        entries = rest[::-1]
    if phase.slug == "validation":
        yield own, entries[-1]  # a first try, so that there is progress to show
    if phase.slug != "test":  # that one is left for the visitor
        yield own, entries[1]
        entries = entries[:1] + entries[2:]
    yield from zip(rivals, entries, strict=False)
    if phase.slug == "validation" and phase.task.slug in CROWDED_TASKS and len(teams) > MOST_METHODS:
        yield from zip(rivals[len(entries) :], cycle(entries))


def enter(phase: Phase, teams: list[Team], entries: list[Entry]) -> None:
    done = set(phase.submissions.values_list("team", "method_name"))
    for team, entry in _assign(phase, teams, entries):
        if (team.pk, entry.name) in done:
            continue
        method = {
            "method_name": entry.name,
            "automation": "automatic",
            "run_time": f"{entry.seconds:.2g} s",
            "software": f"Python {platform.python_version()}, NumPy, SciPy",
            "hardware": f"One {platform.machine()} core",
        }
        file = ContentFile(entry.file.read_bytes(), entry.file.name)
        person = team.people().first() or people.account("organizer")
        submit(person, phase, file, ContentFile(NOTE, "note.pdf"), method, team)
