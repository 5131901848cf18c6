"""A lane's worker. It runs no job itself: it replaces each process that ends, stalls or runs out of time."""

import gc
import logging
import multiprocessing
import os
import signal
import time

from django.conf import settings
from django.db import connections
from django.urls import get_resolver

from ...plumbing.jobs import health, queue
from ...plumbing.jobs.activity import Activity
from ...plumbing.jobs.broker import app
from ...plumbing.jobs.crews import crew_sizes
from ...plumbing.jobs.outages import is_outage
from .consumer import consume

WATCH_SECONDS = 0.5
LEAVE_SECONDS = 3  # for a process without a job to end by itself

logger = logging.getLogger(__name__)
forking = multiprocessing.get_context("fork")  # the processes start at once, and share Django's memory


class Post:
    """One place in a crew, and the process that fills it."""

    def __init__(self, crew: str) -> None:
        self.crew = crew
        self.fill()

    def fill(self) -> None:
        connections.close_all()  # a connection must not be shared with a child
        self.activity = forking.RawValue(Activity)
        self.activity.show_life()
        self.process = forking.Process(target=consume, args=(self.crew, self.activity, os.getpid()))
        self.process.start()

    def kill(self) -> None:
        self.process.kill()
        self.process.join()

    def has_job(self) -> bool:
        return bool(self.activity.started_at)

    def is_out_of_time(self) -> bool:
        return self.activity.job_seconds > settings.JOB_SECONDS

    def is_working(self) -> bool:
        return self.process.is_alive() and self.has_job() and not self.is_out_of_time()

    def is_stalled(self) -> bool:
        if self.activity.silent_seconds <= settings.STALL_SECONDS:
            return False
        # One that froze in a job has lost its lease by now, and may still hold a lock in the database.
        return self.has_job() or health.has_waited(self.crew, settings.STALL_SECONDS)

    def watch(self) -> None:
        if not self.process.is_alive():
            if self.process.exitcode:
                logger.warning("A %s process ended with %s; replacing it.", self.crew, self.process.exitcode)
            self.fill()
        elif self.is_out_of_time():
            self.kill()
            if self.is_out_of_time():  # or else it began another job in that instant
                logger.error("A %s process ran out of time; replacing it.", self.crew)
                queue.time_out(self.activity.token)
            self.fill()
        elif self.is_stalled():
            logger.warning("A %s process has stalled; replacing it.", self.crew)
            self.kill()
            self.fill()


def _watch(post: Post) -> None:
    try:
        post.watch()
    except Exception as error:  # the next round tries again
        logger.error("A %s process could not be watched: %s", post.crew, error, exc_info=not is_outage(error))
    finally:
        connections.close_all()


def run(lane: str, processes: int) -> None:
    stops = []
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: stops.append(number))

    # Or else each process would load the pages for its first mail, in a transaction that others wait for.
    _ = get_resolver().reverse_dict, app.amqp, app.Worker
    gc.freeze()

    posts = []
    for crew, size in crew_sizes(lane, processes).items():
        posts += [Post(crew) for _ in range(size)]
    while not stops:
        for post in posts:
            _watch(post)
        time.sleep(WATCH_SECONDS)

    # Each finishes the job that it has. A second signal cuts that short.
    for post in posts:
        post.process.terminate()
    deadline = time.monotonic() + LEAVE_SECONDS
    for post in posts:
        post.process.join(max(deadline - time.monotonic(), 0))
        while post.is_working() and len(stops) == 1:
            post.process.join(WATCH_SECONDS)
        post.kill()
