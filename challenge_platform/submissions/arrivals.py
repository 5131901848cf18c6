"""The order in which entries and a freeze reach a phase. It is stored, because a clock can step back.

A request takes the number after the highest that it finds when it arrives, not when it commits: a file that
we are slow to store keeps its place. Requests that overlap may share a number; only then do times decide.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.db.models import Max
from django.utils import timezone

from ..challenges.models import Phase
from .models import Submission

EARLIEST_FIRST = ("sequence", "confirmed_at")


class Arrival(NamedTuple):
    """They sort earliest first."""

    sequence: int
    at: datetime


def arrive(phase: Phase) -> Arrival:
    now = timezone.now()
    last_entry = phase.submissions.aggregate(last=Max("sequence", default=0))["last"]
    freeze = freezes([phase]).get(phase.pk, 0)
    return Arrival(max(last_entry, freeze) + 1, now)


def freezes(phases: Iterable[Phase]) -> dict[int, int]:
    """For each of the phases that is frozen, by its key: the last number that counts."""
    frozen = Phase.objects.filter(pk__in=[phase.pk for phase in phases], freeze__isnull=False)
    return dict(frozen.values_list("pk", "freeze__sequence"))


def came_after(submission: Submission, freeze: int | None) -> bool:
    """`freeze` is its phase's number in `freezes`."""
    if freeze is None or submission.sequence is None:
        return False
    return submission.sequence > freeze
