from datetime import timedelta

from django.utils import timezone

from .models import Job, Pulse
from .registry import chore


@chore(every=timedelta(hours=1))
def forget_old_jobs() -> None:
    month_ago = timezone.now() - timedelta(days=30)
    Job.objects.filter(finished_at__lt=month_ago).delete()
    Pulse.objects.filter(seen_at__lt=month_ago).delete()
