"""What a Celery worker does with a nudge."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import Error, close_old_connections, connection

from . import activity, queue
from .broker import app, nudge
from .crews import crews_of
from .health import beat
from .models import Job
from .outages import is_outage
from .registry import handlers, preparations

logger = logging.getLogger(__name__)


@app.task(name="work")
def work(crew: str) -> None:
    try:
        beat(crew)
        job = queue.claim(crew)
        activity.own.show_life()
        if job:
            _pass_on(crew)  # wake another process, in case the messages for other jobs were lost
            run(job, crew)
            _pass_on(crew)  # the owner's next job may start now
        else:
            prepare(crew)
    except Error as error:  # a job that we held comes back when its lease ends
        logger.warning("The %s worker cannot use the database: %s", crew, error)


def _pass_on(crew: str) -> None:
    if queue.startable(crew).exists():
        nudge(crew)


def prepare(lane: str) -> None:
    for preparation in [each for each, its_lane in preparations.items() if its_lane == lane]:
        try:
            preparation()
        except Exception as error:  # the job that needs it will meet the same fault, and report it
            logger.warning("The %s worker could not %s: %s", lane, preparation.__name__, error)


def run_next(lane: str, **which: object) -> bool:
    """Run one of the lane's jobs in this process, whichever crew it is for."""
    for crew in crews_of(lane):
        job = queue.claim(crew, **which)
        if job:
            run(job, crew)
            return True
    return False


def run(job: Job, crew: str) -> None:
    facts = {"job": job.pk, "kind": job.kind, "target": job.target, "try": job.tries}
    name = f"Job {job.pk} ({job.kind})"
    started = time.monotonic()
    try:
        with keeping_lease(job, crew):
            handlers[job.kind].run(job)
        if queue.is_held(job):  # it had no outcome to store
            queue.finish(job)
        logger.info("%s is done", name, extra=facts | {"seconds": round(time.monotonic() - started, 3)})
    except queue.LeaseLost:
        logger.warning("%s passed to another worker", name, extra=facts)
    except Exception as error:
        cause = _describe(error)
        if is_outage(error):
            logger.warning("%s has to wait. %s", name, cause, extra=facts)
            if not connection.in_atomic_block:
                close_old_connections()
            queue.postpone(job, cause)
        else:
            logger.exception("%s failed on try %s", name, job.tries, extra=facts)
            queue.fail(job, cause)


def _describe(error: Exception) -> str:
    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, MemoryError):
        megabytes = settings.JOB_MEMORY // 2**20
        return f"It needs more than {megabytes} MB. Ask the site's admin to raise JOB_MEMORY_MB. {cause}"
    return cause


@contextmanager
def keeping_lease(job: Job, crew: str) -> Iterator[None]:
    """Renew the lease while this process lives, so that it can be short however long the job is."""
    done = threading.Event()

    def keep() -> None:
        while not done.wait(settings.JOB_LEASE_SECONDS / 4):
            try:
                activity.own.show_life()
                queue.renew(job)
                beat(crew)
            except Error as error:
                logger.warning("Job %s could not renew its lease: %s", job.pk, error)
            finally:
                connection.close()

    threading.Thread(target=keep, daemon=True).start()
    activity.own.begin(job)
    try:
        yield
    finally:
        activity.own.end()
        done.set()
