"""Who is alive, and how long jobs have waited."""

import socket
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Count, Max, Min
from django.utils import timezone

from . import queue
from .crews import crews_of
from .models import Lane, Pulse

SWEEPER = "sweeper"
SILENCE = timedelta(minutes=1)
BEAT = timedelta(seconds=10)  # a pulse is written no more often than this


def beat(role: str) -> None:
    now = timezone.now()
    host = socket.gethostname()
    if not Pulse.objects.filter(role=role, host=host, seen_at__gt=now - BEAT).exists():
        Pulse.objects.bulk_create(
            [Pulse(role=role, host=host, seen_at=now)],
            update_conflicts=True,
            unique_fields=["role", "host"],
            update_fields=["seen_at"],
        )


def last_seen(role: str, **where: str) -> datetime | None:
    return Pulse.objects.filter(role=role, **where).aggregate(at=Max("seen_at"))["at"]


def is_recent(seen_at: datetime | None) -> bool:
    return seen_at is not None and timezone.now() - seen_at < SILENCE


def lanes_in_use() -> list[Lane]:
    return [lane for lane in Lane if lane != Lane.MAIL or settings.SMTP]


def crews_in_use() -> list[str]:
    return [crew for lane in lanes_in_use() for crew in crews_of(lane)]


def has_waited(crew: str, seconds: float) -> bool:
    """Whether a job that this crew could start has been ready for that long."""
    return queue.startable(crew).filter(ready_at__lt=timezone.now() - timedelta(seconds=seconds)).exists()


def is_stalled_here(role: str, seconds: float) -> bool:
    """Whether this host's sweeper, or a crew of its worker for which jobs wait, has been silent that long."""
    since = timezone.now() - timedelta(seconds=seconds) - BEAT
    heard = Pulse.objects.filter(host=socket.gethostname(), seen_at__gt=since)
    if role == SWEEPER:
        return not heard.filter(role=SWEEPER).exists()
    silent = [crew for crew in crews_of(role) if not heard.filter(role=crew).exists()]
    return any(has_waited(crew, seconds) for crew in silent)


@dataclass(frozen=True)
class LaneHealth:
    lane: Lane
    seen_at: datetime | None
    waiting: int
    waiting_since: datetime | None

    @property
    def alive(self) -> bool:
        return is_recent(self.seen_at)

    @property
    def longest_wait(self) -> timedelta:
        return timezone.now() - self.waiting_since if self.waiting_since else timedelta(0)


def lane_health(lane: Lane) -> LaneHealth:
    waiting = queue.ready(lane).aggregate(waiting=Count("pk"), waiting_since=Min("ready_at"))
    return LaneHealth(lane, last_seen(lane), **waiting)
