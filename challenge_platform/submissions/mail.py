"""Mail about a submission. None holds a score: the link leads to a page that asks the policy."""

from typing import Any

from django.utils import timezone

from ..accounts.mail import notify
from .attempts import attempts_of
from .models import Submission
from .policy import teams_see_own_scores, why_not_counted


def _to_team(submission: Submission, subject: str, template: str, **context: Any) -> None:
    notify(
        submission.team.approved_people(),
        f"{submission.phase.challenge}: {subject}",
        f"submissions/mail/{template}.txt",
        submission=submission,
        not_counted=why_not_counted(submission.phase, [submission]).get(submission.pk),
        **context,
    )


def send_receipt(submission: Submission) -> None:
    _to_team(submission, "receipt for your submission", "receipt")


def send_outcome(submission: Submission) -> None:
    subject = "your submission " + ("was scored" if submission.attempt else "did not count")
    phase = submission.phase
    closed = not submission.attempt and attempts_of(submission.team, phase).window.is_over(timezone.now())
    _to_team(submission, subject, "outcome", visible=teams_see_own_scores(phase), closed=closed)


def send_unconfirmed_reminder(submission: Submission) -> None:
    _to_team(submission, "your upload is not yet confirmed", "unconfirmed")


def alert_organizers(submission: Submission, error: str) -> None:
    challenge = submission.phase.challenge
    notify(
        challenge.organizers.all(),
        f"{challenge}: a submission could not be scored",
        "submissions/mail/failed.txt",
        submission=submission,
        error=error,
    )
