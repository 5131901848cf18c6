"""One process of a worker. It reads the broker itself, and runs one job at a time.

Celery's own pool has its processes share one pipe, under a lock. If the one that holds the lock is killed, no
other ever gets a job.
"""

import os
import resource
import signal
import warnings
from typing import Any

from celery.platforms import SecurityWarning
from celery.signals import setup_logging, task_postrun, task_prerun
from django.conf import settings

from ...plumbing.core.processes import end_with_parent
from ...plumbing.files.scratch import keep_own_folder, take_own_folder
from ...plumbing.jobs import activity
from ...plumbing.jobs.broker import app


def _keep_our_logging(**_: Any) -> None:
    """Celery sets up its own unless something listens."""


def _before_job(**_: Any) -> None:
    keep_own_folder()


def _retire_if_large(**_: Any) -> None:
    """A process that has used half of a job's memory makes way for a new one."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    if peak > settings.JOB_MEMORY // 2:
        signal.raise_signal(signal.SIGTERM)


def consume(crew: str, shared: activity.Activity, parent: int) -> None:
    end_with_parent(parent, signal.SIGKILL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # until Celery sets its own, which finishes the job first
    activity.own = shared
    resource.setrlimit(resource.RLIMIT_DATA, (settings.JOB_MEMORY, settings.JOB_MEMORY))
    take_own_folder()

    setup_logging.connect(_keep_our_logging)
    task_prerun.connect(_before_job)
    task_postrun.connect(_retire_if_large)
    os.environ["C_FORCE_ROOT"] = "1"  # messages are JSON, so root needs no warning about pickles
    warnings.simplefilter("ignore", SecurityWarning)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the processes share the cores already
    worker = app.Worker(
        hostname=f"{crew}-{os.getpid()}@%h",
        queues=[crew],
        concurrency=1,
        pool_cls="solo",
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    raise SystemExit(worker.exitcode)
