"""How anything that moves a leaderboard says so, in its own transaction."""

from django.db.models import F

from ..jobs.queue import enqueue
from .models import Challenge, Phase


def lock(phase: Phase) -> Phase:
    """The phase as it is now. Confirming, storing a result, freezing and publishing take turns on this.

    Locks are taken in one order: job, phase, team, submission.
    """
    return Phase.objects.select_for_update(no_key=True).get(pk=phase.pk)


def board_changed(phase: Phase) -> None:
    Phase.objects.filter(pk=phase.pk).update(board_version=F("board_version") + 1)
    enqueue("standings", phase.pk)


def boards_changed(challenge: Challenge) -> None:
    for phase in Phase.objects.filter(task__challenge=challenge).order_by("pk"):
        board_changed(phase)
