from datetime import timedelta

from django.utils import timezone

from ..jobs.models import Job
from ..jobs.registry import chore, handler
from .models import Upload
from .services import cancel, join

ABANDONED_AFTER = timedelta(days=2)


def give_up(job: Job) -> None:
    """Its owner is then asked for the file again, and not to wait for ever."""
    Upload.objects.filter(pk=job.target, file=None).delete()


@handler("join_upload", give_up=give_up)
def join_upload(job: Job) -> None:
    if upload := Upload.objects.filter(pk=job.target, file=None).first():
        join(upload)


@chore(every=timedelta(minutes=10))
def drop_abandoned_uploads() -> None:
    for upload in Upload.objects.filter(touched_at__lt=timezone.now() - ABANDONED_AFTER)[:100]:
        cancel(upload)
