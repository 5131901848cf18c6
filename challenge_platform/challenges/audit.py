from ..accounts.models import User
from .models import AuditEntry, Challenge, Phase


def record(
    actor: User | None,
    challenge: Challenge | None,
    action: str,
    summary: str,
    reason: str = "",
    changes_rules: bool = False,
) -> None:
    """Log an action in its own transaction. No actor means the site itself, or its command line.

    The log cannot be erased, so a summary names people by number, never by name or address. A change of
    the rules after the first submission is listed in public, with its reason.
    """
    under_way = Phase.objects.filter(task__challenge=challenge).exclude(first_submitted_at=None)
    AuditEntry.objects.create(
        actor=actor,
        challenge=challenge,
        action=action,
        summary=summary,
        reason=reason,
        is_rule_change=changes_rules and under_way.exists(),
    )
