"""What admins watch across all challenges."""

from django.db.models import Q, QuerySet

from ...accounts.models import User
from ...challenges.models import AuditEntry, Phase
from ...challenges.policy import require_admin
from ...leaderboards.overview import Overview, overviews


def awaiting_publication(admin: User) -> list[Overview]:
    require_admin(admin)
    frozen = Phase.objects.filter(freeze__isnull=False).select_related("task__challenge")
    boards = [board for board in overviews(frozen).values() if board.awaits_admin]
    return sorted(boards, key=lambda board: (board.frozen_at, board.phase.pk))


def audit_log(admin: User, search: str = "") -> QuerySet[AuditEntry]:
    require_admin(admin)
    entries = AuditEntry.objects.select_related("actor", "challenge")
    search = search.replace("\0", "").strip()
    if search:
        fields = ("summary", "reason", "action", "actor__name", "challenge__title")
        entries = entries.filter(Q(*[(f"{field}__icontains", search) for field in fields], _connector=Q.OR))
    return entries


def entries_about(admin: User, person: User) -> QuerySet[AuditEntry]:
    return audit_log(admin).filter(Q(actor=person) | Q(summary__regex=rf"person {person.pk}([^0-9]|$)"))
