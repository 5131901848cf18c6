"""Recovers what workers and the broker drop. It needs only the database."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NoReturn

from django.conf import settings
from django.db import close_old_connections, transaction
from django.utils import timezone

from . import queue
from .broker import nudge
from .health import SWEEPER, beat, crews_in_use
from .models import Job
from .outages import is_outage
from .registry import Chore, chores

logger = logging.getLogger(__name__)


@contextmanager
def _surviving(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logger.error("The sweeper could not %s: %s", what, error, exc_info=not is_outage(error))


def sweep() -> None:
    expired = Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=timezone.now())
    for pk in list(expired.values_list("pk", flat=True)):
        with _surviving(f"take back job {pk}"), transaction.atomic():
            job = expired.select_for_update(skip_locked=True).filter(pk=pk).first()
            if job:
                logger.warning(
                    "Job %s (%s) lost its worker", pk, job.kind, extra={"job": pk, "kind": job.kind}
                )
                queue.fail(job, "Its process stopped or was killed, as when the machine runs out of memory.")
    # Even with no job waiting: a nudged worker writes its pulse, which shows that it and the broker work.
    for crew in crews_in_use():
        nudge(crew)
    beat(SWEEPER)


def run_forever() -> NoReturn:
    due: dict[Chore, float] = {}
    while True:
        for run, every in {sweep: timedelta(0), **chores}.items():
            if time.monotonic() >= due.get(run, 0):
                due[run] = time.monotonic() + every.total_seconds()
                with _surviving(run.__name__):
                    close_old_connections()
                    run()
        time.sleep(settings.SWEEP_SECONDS)
