"""How anything that moves a leaderboard says so, in its own transaction."""

from django.db.models import F

from ..plumbing.core.refusals import Conflict
from ..plumbing.jobs.crews import STANDINGS
from ..plumbing.jobs.models import Lane
from ..plumbing.jobs.queue import enqueue
from ..plumbing.jobs.registry import JobKind
from .models import Challenge, Phase

RANK = JobKind("standings", Lane.SCORING, own_crew=STANDINGS)  # `leaderboards.live` does it


def lock_challenge(challenge: Challenge) -> Challenge:
    """The challenge as it is now. A rule that spans several of its rows is checked under this."""
    current = Challenge.objects.select_for_update(no_key=True).filter(pk=challenge.pk).first()
    if current is None:
        raise Conflict("This challenge was deleted a moment ago.")
    return current


def lock(phase: Phase) -> Phase:
    """The phase as it is now. Confirming, storing a result, freezing and publishing take turns on this.

    Locks are taken in one order: job, person, challenge, phase, team, submission.
    """
    current = Phase.objects.select_for_update(no_key=True).filter(pk=phase.pk).first()
    if current is None:
        raise Conflict("This phase was deleted a moment ago.")
    return current


def board_changed(phase: Phase) -> None:
    Phase.objects.filter(pk=phase.pk).update(board_version=F("board_version") + 1)
    enqueue(RANK, phase.pk)


def boards_changed(challenge: Challenge) -> None:
    for phase in Phase.objects.filter(task__challenge=challenge).order_by("pk"):
        board_changed(phase)
