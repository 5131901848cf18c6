"""News from the organizers. One audience decides both who is mailed and who can read it here."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from ..accounts.models import User
from ..challenges.audit import record
from ..challenges.models import Challenge
from ..challenges.policy import require_organizer
from ..plumbing.core.rates import limit
from ..plumbing.core.refusals import Conflict
from ..plumbing.jobs.queue import enqueue
from ..plumbing.jobs.registry import JobKind
from ..teams.models import Membership, Team
from ..teams.policy import Viewer
from .checks import require_valid
from .models import Announcement

ANNOUNCE = JobKind("announce", priority=3)
Audience = Announcement.Audience

APPROVED = Q(approved=True, team__state=Team.State.APPROVED)
IN_GOOD_STANDING = ~Q(team__state__in=[Team.State.REJECTED, Team.State.REVOKED])
MEMBERS: dict[str, Q] = {
    Audience.EVERYONE: IN_GOOD_STANDING,
    Audience.APPROVED: APPROVED,
    Audience.NO_ENTRY: APPROVED & Q(team__first_submitted_at=None),
    Audience.WAITING: IN_GOOD_STANDING & ~APPROVED,
}


def members(challenge: Challenge, audience: str) -> QuerySet[Membership]:
    return challenge.memberships.present().filter(MEMBERS[audience], user__is_active=True)


def recipients(actor: User, challenge: Challenge, audience: str) -> QuerySet[Membership]:
    require_organizer(actor, challenge)
    return members(challenge, audience).select_related("user", "team").order_by("team__name", "pk")


def visible_announcements(viewer: Viewer) -> QuerySet[Announcement]:
    announcements = viewer.challenge.announcements.select_related("author").defer("unmailed")
    if viewer.is_organizer:
        return announcements
    visible = Q(audience=Audience.EVERYONE)
    if viewer.is_preview:
        visible |= Q(audience=Audience.APPROVED)
    elif viewer.membership:
        for audience in Audience:
            own = members(viewer.challenge, audience).filter(pk=viewer.membership.pk)
            visible |= Q(audience=audience, challenge__in=own.values("challenge"))
    return announcements.filter(visible)


@transaction.atomic
def announce(
    actor: User,
    challenge: Challenge,
    title: str,
    text: str,
    audience: str = Audience.EVERYONE,
    mail: bool = True,
) -> Announcement:
    """Post it now. A worker writes the mail."""
    require_organizer(actor, challenge)
    news = Announcement(challenge=challenge, author=actor, title=title, text=text, audience=audience)
    require_valid(news)
    Challenge.objects.select_for_update(no_key=True).get(pk=challenge.pk)  # a double click takes turns
    recent = challenge.announcements.filter(created_at__gt=timezone.now() - timedelta(minutes=10))
    if recent.filter(title=news.title, text=news.text, audience=audience).exists():
        raise Conflict("This announcement has just been sent.")
    if mail:
        limit(f"announcements:{challenge.pk}", 20, "mailed announcements")
        news.unmailed = list(members(challenge, audience).values_list("user", flat=True))
        news.recipient_count = len(news.unmailed)
    news.save()
    summary = f"Announced “{news.title}” to {news.get_audience_display().lower()}"
    record(actor, challenge, "news.post", f"{summary} (recipients: {news.recipient_count})")
    if news.unmailed:
        enqueue(ANNOUNCE, news.pk)
    return news


@transaction.atomic
def edit_announcement(actor: User, news: Announcement, title: str, text: str) -> None:
    """Nobody is mailed again."""
    require_organizer(actor, news.challenge)
    news.title = title
    news.text = text
    news.edited_at = timezone.now()
    require_valid(news)
    news.save(update_fields=["title", "text", "edited_at"])
    record(actor, news.challenge, "news.edit", f"Edited the announcement “{news.title}”")


@transaction.atomic
def withdraw_announcement(actor: User, news: Announcement) -> None:
    """Mail that is not yet written stays unwritten."""
    require_organizer(actor, news.challenge)
    record(actor, news.challenge, "news.withdraw", f"Withdrew the announcement “{news.title}”")
    news.delete()
