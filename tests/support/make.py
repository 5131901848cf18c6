"""Test data, made through the real services wherever there is one."""

import io
import zipfile
from itertools import count

import numpy as np
from django.core.files.base import ContentFile

from challenge_platform.accounts.models import User
from challenge_platform.challenges.models import Challenge, Phase
from challenge_platform.datasets.services import add_dataset
from challenge_platform.plumbing.files.services import store
from challenge_platform.plumbing.jobs.models import Lane
from challenge_platform.plumbing.jobs.worker import run_next
from challenge_platform.references import services as references
from challenge_platform.submissions import services
from challenge_platform.teams import applications, membership

numbers = count(1)
TRUTH = np.random.default_rng(0).random((3, 32, 32))
OPEN_BOARD = {"board_audience": "public", "own_scores": "at_once", "max_submissions": 0}


def run_jobs():
    """Do what the workers would, here and now."""
    while any(run_next(lane) for lane in Lane):
        pass


def user(**fields):
    number = next(numbers)
    defaults = {
        "email": f"test{number}@example.org",
        "name": f"Test Person {number}",
        "affiliation": "Test Lab",
    }
    return User.objects.create_user(**defaults | fields)


def challenge(terms="Test terms.", **fields):
    """Public, with one organizer."""
    number = next(numbers)
    defaults = {"slug": f"challenge-{number}", "title": f"Test Challenge {number}", "is_public": True}
    made = Challenge.objects.create(**defaults | fields)
    made.organizers.add(user())
    if terms:
        made.terms.create(version=1, text=terms)
    return made


def organizer(challenge):
    return challenge.organizers.first()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def stored(content, name="file.bin"):
    return store(io.BytesIO(content), name)


def reference_zip(truth=TRUTH):
    return zipped({"task.toml": 'kind = "reconstruction"', "truth.npy": npy(truth)})


def phase(of=None, task="task", reference=None, **fields):
    """Open and blind unless told otherwise. `reference` is a zip's bytes; by default it holds `TRUTH`."""
    task, _ = (of or challenge()).tasks.get_or_create(slug=task, defaults={"title": task.title()})
    fields.setdefault("slug", f"phase-{next(numbers)}")
    made = Phase.objects.create(task=task, **{"title": fields["slug"].title()} | fields)
    references.add_reference(None, made, stored(reference or reference_zip(), "reference.zip"))
    run_jobs()
    made.refresh_from_db()
    return made


def team(challenge, name=None, state="approved", members=1):
    """`state` is "draft", "pending" or "approved". The people are in `.members`, the captain first."""
    people = [user() for _ in range(members)]
    made = membership.found_team(people[0], challenge, name or f"Test Team {next(numbers)}")
    for person in people[1:]:
        membership.join_team(person, challenge, made.invitation_code)
    if state != "draft":
        version = terms.version if (terms := challenge.current_terms()) else None
        applications.apply(people[0], made, ["An answer"] * len(challenge.questions), "", version)
        for person in people:
            applications.accept_terms(person, challenge, version)
    if state == "approved":
        applications.approve_team(organizer(challenge), made)
    made.refresh_from_db()
    made.members, made.captain = people, people[0]
    return made


def results(error=0.5):
    """A file whose RMSE against `TRUTH` is `error`."""
    return ContentFile(npy(TRUTH + error), "results.npy")


def note():
    return ContentFile(b"%PDF-1.4\n% a test note\n", "note.pdf")


def submission(phase, team, error=0.5, file=None, score=True, **options):
    made = services.submit(team.captain, phase, file or results(error), note(), **options)
    if score:
        run_jobs()
    made.refresh_from_db()
    phase.refresh_from_db()
    return made


def dataset(challenge, content=b"0123456789", name="data.bin", **fields):
    made = add_dataset(
        None, challenge, stored(content, name), **{"release_at": challenge.created_at} | fields
    )
    run_jobs()
    made.refresh_from_db()
    return made
