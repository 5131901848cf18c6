"""What every edit does: take its turn, check the values, and log what changed."""

from datetime import datetime
from typing import Any

from django.db import models

from ..accounts.models import User
from ..challenges import boards
from ..challenges.audit import record
from ..challenges.models import Challenge, Page
from ..challenges.policy import require_organizer
from ..plumbing.core.windows import in_utc
from .validation import LABELS, InvalidFields, Values, fill

# A change to one of these alters what teams may do or win.
RULES = {
    *("time_zone", "public_data_at", "places", "certificate"),
    *("opens_at", "closes_at", "max_submissions", "max_per_day", "note_required", "counts"),
    *("board_opens_at", "board_closes_at", "board_audience", "own_scores", "per_case_values"),
}
QUOTED_LENGTH = 200


def begin(actor: User | None, challenge: Challenge) -> Challenge:
    """The challenge as it is now. An edit takes turns with other edits, and with whatever moves a board."""
    require_organizer(actor, challenge)
    current = boards.lock_challenge(challenge)
    for phase in current.phases().exclude(reference=None).order_by("pk"):
        boards.lock(phase)
    return current


def is_under_way(challenge: Challenge) -> bool:
    return challenge.phases().exclude(first_submitted_at=None).exists()


def log(
    actor: User | None, challenge: Challenge, action: str, summary: str, reason: str, changes_rules: bool
) -> None:
    if changes_rules and not reason.strip() and is_under_way(challenge):
        why = "Teams have submitted, so this change of the rules is listed with the results. Give a reason."
        raise InvalidFields({"reason": why})
    record(actor, challenge, action, summary, reason.strip(), changes_rules)
    if changes_rules:
        refresh_boards(challenge)


def refresh_boards(challenge: Challenge) -> None:
    """Every board and snapshot states the titles, the awards and the changes of the rules."""
    for phase in challenge.phases().exclude(reference=None).order_by("pk"):
        boards.board_changed(phase)


def _shown(item: models.Model, name: str) -> str:
    value: Any = getattr(item, name)
    if display := getattr(item, f"get_{name}_display", None):
        value = display()
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return str(value or "no limit")
    if isinstance(value, datetime):
        return in_utc(value)
    text = " | ".join(value) if isinstance(value, list) else str(value or "")
    if len(text) > QUOTED_LENGTH:
        return f"{len(text):,} characters"
    return f"“{text}”" if text else "none"


def set_values(item: models.Model, values: Values) -> dict[str, str]:
    """Check the values and set them, without saving. Each field that changed comes back with its story."""
    labels = LABELS[type(item)]
    before = {name: (getattr(item, name), _shown(item, name)) for name in labels}
    if faults := fill(item, values):
        raise InvalidFields(faults)
    return {
        name: f"{labels[name]}: was {shown}, now {_shown(item, name)}"
        for name, (value, shown) in before.items()
        if value != getattr(item, name)
    }


def save_changes(
    actor: User | None,
    challenge: Challenge,
    item: models.Model,
    name: str,
    changes: dict[str, str],
    reason: str,
) -> None:
    if changes:
        item.save(update_fields=list(changes))
        summary = f"Changed {name} ({'; '.join(changes.values())})"
        log(actor, challenge, f"{item._meta.model_name}.change", summary, reason, bool(RULES & set(changes)))
    if "title" in changes and not isinstance(item, Page):
        refresh_boards(challenge)
