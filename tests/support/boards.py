"""Leaderboards: small ones through the services, and crowded ones written straight to the database."""

import uuid
from datetime import timedelta

import numpy as np
from django.core.files.base import ContentFile
from django.db import transaction
from django.test import Client
from django.utils import timezone

from challenge_platform.accounts.models import User
from challenge_platform.challenges.boards import board_changed
from challenge_platform.leaderboards import freezing, publishing
from challenge_platform.plumbing.jobs.models import Job
from challenge_platform.submissions.arrivals import arrive
from challenge_platform.submissions.models import Result, Submission
from challenge_platform.teams.models import Membership, Team
from evaluation import results

from . import make


def crowd(phase, teams, entries=1):
    """Approved teams of one person, each with scored entries. The standings job is left waiting."""
    challenge, random = phase.challenge, np.random.default_rng(0)
    numbers = [next(make.numbers) for _ in range(teams)]
    people = User.objects.bulk_create(
        User(email=f"test{n}@example.org", name=f"Test Person {n}", affiliation="Test Lab") for n in numbers
    )
    made = Team.objects.bulk_create(
        Team(challenge=challenge, name=f"Test Team {n}", state="approved") for n in numbers
    )
    Membership.objects.bulk_create(
        Membership(challenge=challenge, team=team, user=person, is_captain=True, approved=True)
        for team, person in zip(made, people, strict=True)
    )
    file = make.stored(make.npy(np.zeros((len(phase.reference.format.cases), 32, 32))), "results.npy")
    for team, person in zip(made, people, strict=True):
        team.captain, team.error = person, random.lognormal(-7, 1)
    for attempt in range(1, entries + 1):
        enter(phase, made, attempt, file)
    return made


@transaction.atomic
def enter(phase, teams, attempt, file):
    """One more scored entry for each of these teams of a `crowd`."""
    reference, random = phase.reference, np.random.default_rng(attempt)
    cases, keys = reference.format.cases, [metric.key for metric in reference.metrics]
    start = timezone.now() - timedelta(seconds=1)
    first = arrive(phase).sequence
    submissions, scored = [], []
    for k, team in enumerate(teams):
        submission = Submission(id=uuid.uuid4(), phase=phase, team=team, file=file, state="scored")
        submission.attempt, submission.confirmed_at = attempt, start + timedelta(microseconds=k)
        submission.sequence = first + k
        submission.method_name = f"Test method {attempt}"
        values = team.error * random.lognormal(0, 0.2) * random.lognormal(0, 0.3, (len(cases), len(keys)))
        scores = dict(zip(keys, values.mean(axis=0).tolist(), strict=True))
        record = results.Result(
            kind=reference.format.kind,
            evaluator_version="test",
            options=reference.format.options,
            scores=scores,
            cases={c: dict(zip(keys, v, strict=True)) for c, v in zip(cases, values.tolist(), strict=True)},
        )
        data = record.model_dump(mode="json")
        submissions.append(submission)
        scored.append(
            Result(submission=submission, reference=reference, scores=scores, failure_count=0, data=data)
        )
    Submission.objects.bulk_create(submissions)
    Result.objects.bulk_create(scored, batch_size=100)
    board_changed(phase)


def entered(phase, **errors):
    """A team for each keyword, with one scored entry of that RMSE as its `.entry`."""
    teams = []
    for name, error in errors.items():
        teams.append(team := make.team(phase.challenge, name))
        team.entry = make.submission(phase, team, error)
    return teams


def by_case(*errors):
    """A file with these RMSEs in the three cases of `make.TRUTH`."""
    return ContentFile(make.npy(make.TRUTH + np.reshape(errors, (3, 1, 1))), "results.npy")


def address(phase, rest=""):
    return f"{phase.get_absolute_url()}leaderboard/{rest}"


def shown(phase, rest=""):
    """The board's JSON, as its organizer gets it."""
    client = Client()
    client.force_login(make.organizer(phase.challenge))
    return client.get(address(phase, f"{rest}ranking.json")).json()


def ranks(phase, rest=""):
    return [(row["rank"], row["team"]) for row in shown(phase, rest)["ranking"]]


def freeze(phase):
    freezing.freeze(make.organizer(phase.challenge), phase)
    make.run_jobs()


def publish(phase, correction="", reason="Every team has submitted"):
    """Freezes first, if need be."""
    if not freezing.find_freeze(phase):
        freeze(phase)
    publication = publishing.publish(make.user(is_admin=True), phase, correction, reason=reason)
    make.run_jobs()
    phase.refresh_from_db()
    return publication


def hold(kind):
    """Keep the waiting job of that kind from the workers, until its `release`."""
    job = Job.objects.get(kind=kind, state="waiting")
    Job.objects.filter(pk=job.pk).update(ready_at=timezone.now() + timedelta(days=1))
    return job


def release(job):
    Job.objects.filter(pk=job.pk).update(ready_at=timezone.now())
    make.run_jobs()
