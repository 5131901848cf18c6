"""Recovers what workers and the broker drop. It needs only the database."""

import logging
import time
from datetime import timedelta
from typing import NoReturn

from django.conf import settings
from django.db import close_old_connections, transaction
from django.utils import timezone

from . import queue
from .broker import nudge
from .models import Job, Lane
from .registry import Chore, chores

logger = logging.getLogger(__name__)


def sweep() -> None:
    with transaction.atomic():
        expired = Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=timezone.now())
        for job in expired.select_for_update(skip_locked=True):
            queue.fail(job, "The worker stopped, or ran past its time or memory limit.")
    # Also when nothing waits: the answer is the pulse that shows broker and worker to be alive.
    for lane in Lane:
        nudge(lane)


def run_forever() -> NoReturn:
    due: dict[Chore, float] = {}
    while True:
        for run, every in {sweep: timedelta(0), **chores}.items():
            if time.monotonic() < due.get(run, 0):
                continue
            due[run] = time.monotonic() + every.total_seconds()
            close_old_connections()
            try:
                run()
            except Exception:
                logger.exception("The sweeper's %s failed", run.__name__)
        time.sleep(settings.SWEEP_SECONDS)
