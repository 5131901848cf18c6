"""A Celery worker for one lane."""

import os
import resource
import warnings
from typing import Any

from celery.platforms import SecurityWarning
from celery.signals import setup_logging, worker_process_init
from django.conf import settings
from django.db import connections

from ..files.scratch import take_own_folder
from ..jobs.broker import app


def run(lane: str, processes: int) -> None:
    def start_process(**_: Any) -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (settings.JOB_MEMORY, settings.JOB_MEMORY))
        take_own_folder()

    def keep_our_logging(**_: Any) -> None:
        """Celery sets up its own unless something listens."""

    setup_logging.connect(keep_our_logging)
    os.environ["C_FORCE_ROOT"] = "1"  # messages are JSON, so root needs no warning about pickles
    warnings.simplefilter("ignore", SecurityWarning)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the processes share the cores already
    connections.close_all()
    worker = app.Worker(
        hostname=f"{lane}@%h",
        queues=[lane],
        concurrency=processes,
        pool_cls="prefork",
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker_process_init.connect(start_process)  # after Celery's own, which drops inherited connections
    worker.start()
    raise SystemExit(worker.exitcode)
