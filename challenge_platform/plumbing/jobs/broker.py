"""The Celery app. Its one message names a crew, so losing or repeating one harms nothing."""

import logging
import os
import time

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "challenge_platform.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
    os.environ.pop(f"CELERY_{name}", None)  # another program's, and Celery prefers them to our settings

REST_SECONDS = 3  # after a failure, so that requests do not each wait for a broker that hangs

logger = logging.getLogger(__name__)
app = Celery("challenge_platform", include=["challenge_platform.plumbing.jobs.worker"])
app.config_from_object("django.conf:settings", namespace="CELERY")
_resting_until = 0.0


def send(crew: str) -> None:
    app.send_task("work", args=[str(crew)], queue=str(crew), ignore_result=True)


def nudge(crew: str) -> None:
    global _resting_until
    if time.monotonic() < _resting_until:
        return
    try:
        send(crew)
    except Exception as error:  # the job is committed, and the sweeper will nudge again
        _resting_until = time.monotonic() + REST_SECONDS
        logger.warning("The broker did not take a message: %s", error)
