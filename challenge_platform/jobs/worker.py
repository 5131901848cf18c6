"""What a Celery worker does with a nudge."""

import logging
import resource
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery.signals import worker_process_init
from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from . import queue
from .broker import app, nudge
from .models import Job, Pulse
from .registry import handlers

logger = logging.getLogger(__name__)


@worker_process_init.connect
def limit_memory(**_: Any) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (settings.JOB_MEMORY, settings.JOB_MEMORY))


@app.task(name="work")
def work(lane: str) -> None:
    beat(lane)
    if run_next(lane) and queue.ready(lane).exists():
        nudge(lane)  # so one surviving message is enough to empty the queue


def run_next(lane: str) -> bool:
    job = queue.claim(lane)
    if job is None:
        return False
    try:
        with keeping_lease(job):
            handlers[job.kind].run(job)
        queue.finish(job)
    except queue.LeaseLost:
        logger.warning("Job %s (%s) passed to another worker", job.pk, job.kind)
    except Exception as error:
        logger.exception("Job %s (%s) failed on try %s", job.pk, job.kind, job.tries)
        queue.fail(job, f"{type(error).__name__}: {error}")
    return True


def beat(lane: str) -> None:
    pulse = Pulse(lane=lane, host=socket.gethostname(), seen_at=timezone.now())
    Pulse.objects.bulk_create(
        [pulse], update_conflicts=True, unique_fields=["lane", "host"], update_fields=["seen_at"]
    )


@contextmanager
def keeping_lease(job: Job) -> Iterator[None]:
    """Renew the lease while this process lives, so that it can be short however long the job is."""
    done = threading.Event()

    def keep() -> None:
        while not done.wait(settings.JOB_LEASE_SECONDS / 4):
            try:
                queue.renew(job)
                beat(job.lane)
            except Error as error:
                logger.warning("Job %s could not renew its lease: %s", job.pk, error)
            finally:
                connection.close()

    threading.Thread(target=keep, daemon=True).start()
    try:
        yield
    finally:
        done.set()
