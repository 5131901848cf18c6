from datetime import timedelta

from django.core.files.storage import FileSystemStorage, default_storage
from django.utils import timezone

from ..jobs.registry import chore
from .scratch import clear_abandoned
from .services import KEY, discard, unused

GRACE = timedelta(days=1)  # a file is stored before the row that points to it


@chore(every=timedelta(minutes=10))
def sweep_unused_files() -> None:
    discard(*unused().filter(created_at__lt=timezone.now() - GRACE)[:500])


@chore(every=timedelta(hours=1))
def abort_abandoned_pieces() -> None:
    """A process that is killed while it writes a large file to a bucket leaves its pieces there."""
    if isinstance(default_storage, FileSystemStorage):
        return
    for key, token, started_at in list(default_storage.unfinished()):  # type: ignore[attr-defined]
        is_ours = KEY.fullmatch(key)  # other programs may use the bucket too
        is_young = started_at and started_at > timezone.now() - GRACE  # not every store tells
        if is_ours and not is_young and not unused().filter(key=key).exists():
            default_storage.abort(key, token)  # type: ignore[attr-defined]


chore(every=timedelta(minutes=10))(clear_abandoned)
