from datetime import timedelta

from django.utils import timezone

from ..jobs.registry import chore
from .scratch import clear_abandoned
from .services import discard, unused

GRACE = timedelta(days=1)  # a file is stored before the row that points to it


@chore(every=timedelta(minutes=10))
def sweep_unused_files() -> None:
    discard(*unused().filter(created_at__lt=timezone.now() - GRACE)[:500])


chore(every=timedelta(minutes=10))(clear_abandoned)
