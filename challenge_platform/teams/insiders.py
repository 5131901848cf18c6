"""Giving up an organizer's or an admin's rights does not make anyone forget the references."""

from collections.abc import Iterable

from ..accounts.models import User
from ..challenges.models import AuditEntry, Challenge
from .models import Insider

# Ask the log, not the tables: a reference or a dataset may have been seen and then deleted.
BRINGS_SECRETS = ["reference.add", "dataset.add"]


def note_departure(user: User, challenges: Iterable[Challenge]) -> None:
    """Call it as the person loses their rights. A challenge that has had no data yet stays open to them."""
    for challenge in challenges:
        if AuditEntry.objects.filter(challenge=challenge, action__in=BRINGS_SECRETS).exists():
            Insider.objects.get_or_create(challenge=challenge, user=user)
