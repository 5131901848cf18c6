"""Who is alive, and how long jobs have waited."""

import socket
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Count, Max, Min
from django.utils import timezone

from . import queue
from .models import Lane, Pulse

SWEEPER = "sweeper"
SILENCE = timedelta(minutes=1)


def beat(role: str) -> None:
    now, host = timezone.now(), socket.gethostname()
    if not Pulse.objects.filter(role=role, host=host, seen_at__gt=now - SILENCE / 6).exists():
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
