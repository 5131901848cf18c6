import time
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from ..jobs.models import Job
from ..jobs.queue import enqueue, finishing
from ..jobs.registry import chore, handler
from .joining import take_step
from .models import Upload
from .services import JOIN_UPLOAD, cancel

ABANDONED_AFTER = timedelta(days=2)
TURN_SECONDS = 30


def give_up(job: Job) -> None:
    """Its owner is then asked for the file again, and not to wait for ever."""
    Upload.objects.filter(pk=job.target, file=None).delete()


@handler(JOIN_UPLOAD, give_up=give_up)
def join_upload(job: Job) -> None:
    """Works for a short while, and leaves the rest to a new job. Other jobs get their turn in between."""
    seconds = min(TURN_SECONDS, settings.JOB_SECONDS / 4)
    deadline = time.monotonic() + seconds
    while take_step(job.target):
        if time.monotonic() >= deadline:
            with finishing(job):
                enqueue(JOIN_UPLOAD, job.target)
            return


@chore(every=timedelta(minutes=10))
def drop_abandoned_uploads() -> None:
    for upload in Upload.objects.filter(touched_at__lt=timezone.now() - ABANDONED_AFTER)[:100]:
        cancel(upload)
