"""The Celery app. Its one message names a lane, so losing or repeating one harms nothing."""

import logging
import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "challenge_platform.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

logger = logging.getLogger(__name__)
app = Celery("challenge_platform", include=["challenge_platform.jobs.worker"])
app.config_from_object("django.conf:settings", namespace="CELERY")


def nudge(lane: str) -> None:
    try:
        app.send_task("work", args=[str(lane)], queue=str(lane), ignore_result=True)
    except Exception as error:  # the job is committed, and the sweeper will nudge again
        logger.warning("The broker did not take a message: %s", error)
