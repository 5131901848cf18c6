"""The alarm for jobs that nobody works on. The sweeper raises it, as it cannot count on any worker."""

import logging
from datetime import timedelta

from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.db.models import Q

from ...accounts.mail import MAIL, notify
from ...accounts.models import Mail, User
from ...plumbing.jobs.health import LaneHealth, lane_health, lanes_in_use
from ...plumbing.jobs.models import Lane
from ...plumbing.jobs.registry import chore
from ...plumbing.jobs.worker import run_next

PATIENCE = timedelta(minutes=5)
SUBJECT = f"{settings.SITE_NAME}: a worker has stopped"

logger = logging.getLogger(__name__)


@chore(every=timedelta(minutes=1))
def watch_workers() -> None:
    for lane in map(lane_health, lanes_in_use()):
        key = f"worker-alarm:{lane.lane}"
        overdue = lane.longest_wait > PATIENCE
        if overdue and not lane.alive:
            with transaction.atomic():  # the cache is a table, so the mark and the mail go in together
                if cache.add(key, True, timeout=None):
                    _raise_alarm(lane)
        elif lane.alive and not overdue:
            cache.delete(key)
    if settings.SMTP and not lane_health(Lane.MAIL).alive:
        _deliver_alarms()


def _raise_alarm(lane: LaneHealth) -> None:
    logger.error("No %s worker answers, and %s jobs wait for one.", lane.lane, lane.waiting)
    people = User.objects.filter(Q(is_admin=True) | Q(organized__is_public=True)).distinct()
    notify(people, SUBJECT, "operations/mail/stopped.txt", lane=lane)


def _deliver_alarms() -> None:
    for mail in Mail.objects.filter(subject=SUBJECT, state=Mail.State.WAITING):
        if run_next(MAIL.lane, kind=MAIL.name, target=mail.pk):
            mail.refresh_from_db()
            if mail.state == Mail.State.WAITING:
                return  # if the mail server stalls, the sweeper waits for it only once
