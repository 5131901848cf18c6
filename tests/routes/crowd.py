"""Fills the marked challenge with teams, and lists what there is to read in it."""

import uuid

from django.test import Client

from challenge_platform.accounts.models import Mail
from challenge_platform.challenges.models import AuditEntry, Phase
from challenge_platform.datasets.models import Download
from challenge_platform.discussion import questions
from challenge_platform.plumbing.files.models import StoredFile
from challenge_platform.submissions.models import Allowance, Submission
from challenge_platform.teams.models import Team
from tests.routes import world as marked
from tests.support import boards, make
from tests.support.addresses import routes

FILTERS = ["submissions/?identical=1", "submissions/?page=300", "teams/?state=all&q=person", "log/?q=voided"]


def add(world, teams, entries):
    """Teams with that many entries, downloads, mails and lines in the log each. Every tenth is pending."""
    phase = Phase.objects.get(task__challenge__slug="marked", board_audience="teams")
    challenge, added = phase.challenge, boards.crowd(phase, teams, entries)
    submissions = list(Submission.objects.filter(team__in=added))
    files = [StoredFile(key=uuid.uuid4().hex, name="a.zip", size=1, sha256=s.pk.hex * 2) for s in submissions]
    for submission, file in zip(submissions, StoredFile.objects.bulk_create(files), strict=True):
        submission.file = file
    Submission.objects.bulk_update(submissions, ["file"], batch_size=200)
    for model, fields in [
        (
            AuditEntry,
            lambda team: {"challenge": challenge, "actor": team.captain, "summary": f"“{team}” did"},
        ),
        (Download, lambda team: {"challenge": challenge, "user": team.captain, "team_name": team.name}),
        (Mail, lambda team: {"to": team.captain.email, "subject": "A test", "state": "kept"}),
    ]:
        model.objects.bulk_create(model(**fields(team)) for team in added * entries)
    for team in added[::10]:
        Allowance.objects.create(phase=phase, team=team, extra_attempts=1, reason="A test")
        questions.ask(team.captain, challenge, "A question", "Why?")
        Team.objects.filter(pk=team.pk).update(state="pending", applied_at=team.created_at)
    make.run_jobs()


def readable(world):
    """Each address that answers a team or an admin with a page or a list, and a client that may ask."""
    for role in ("team", "admin"):
        client = Client(headers={"host": "localhost"})
        client.force_login(world.people[role])
        for route in routes():
            if route.is_allauth or route.name == "api:schema":
                continue
            found = marked.addresses(world, route)
            for address, _ in found[2:] or found:  # the crowded phase, and the published one
                response = client.get(address)
                if response.status_code == 200 and not response.streaming:
                    yield f"{role}: {address}", client, address
    for query in FILTERS:
        yield f"admin: {query}", client, f"/challenges/marked/manage/{query}"
