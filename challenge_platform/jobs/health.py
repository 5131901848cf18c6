from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Max, Min
from django.utils import timezone

from . import queue
from .models import Lane, Pulse

SILENCE = timedelta(minutes=1)


@dataclass(frozen=True)
class LaneHealth:
    lane: Lane
    seen_at: datetime | None
    waiting: int
    waiting_since: datetime | None

    @property
    def alive(self) -> bool:
        return self.seen_at is not None and timezone.now() - self.seen_at < SILENCE


def lane_health(lane: Lane) -> LaneHealth:
    return LaneHealth(
        lane,
        **Pulse.objects.filter(lane=lane).aggregate(seen_at=Max("seen_at")),
        **queue.ready(lane).aggregate(waiting=Count("pk"), waiting_since=Min("ready_at")),
    )
