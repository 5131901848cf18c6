"""Reading a reference takes longer than scoring against it, so idle workers do it before a team waits."""

from django.db.models import F
from django.utils import timezone

from ...challenges.models import Phase, Reference
from ...plumbing.jobs import queue
from ...plumbing.jobs.broker import nudge
from ...plumbing.jobs.models import Lane
from ...plumbing.jobs.registry import when_idle
from ...references.evaluators import KEPT, evaluator_for

_tried: set[int] = set()  # once each, so that this never pushes out a reference that is in demand


@when_idle(Lane.SCORING)
def read_references() -> None:
    now = timezone.now()
    taking = Phase.objects.exclude(reference=None).exclude(opens_at__gt=now).exclude(closes_at__lte=now)
    soonest = taking.filter(published_at=None).order_by(F("closes_at").asc(nulls_last=True), "pk")[:KEPT]
    for pk in soonest.values_list("reference", flat=True):
        if pk not in _tried and not queue.startable(Lane.SCORING).exists():
            _tried.add(pk)
            nudge(Lane.SCORING)  # while we are busy, this reaches the next idle process
            _ = evaluator_for(Reference.objects.get(pk=pk)).prepared
