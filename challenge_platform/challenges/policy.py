from django.contrib.auth.models import AnonymousUser
from django.db.models import Q, QuerySet

from ..accounts.models import User
from ..plumbing.core.refusals import Conflict, Denied
from .models import Challenge, Phase, Reference

Person = User | AnonymousUser


def is_admin(user: Person) -> bool:
    return isinstance(user, User) and user.is_admin


def organizes(user: Person, challenge: Challenge) -> bool:
    """Admins have an organizer's rights in every challenge, and so compete in none."""
    return is_admin(user) or (user.is_authenticated and challenge.organizers.filter(pk=user.pk).exists())


def require_admin(user: Person) -> None:
    if not is_admin(user):
        raise Denied("Only the site's admins can do this.")


def require_organizer(user: Person | None, challenge: Challenge) -> None:
    """`None` stands for the server's own command line."""
    if user is not None and not organizes(user, challenge):
        raise Denied("Only this challenge's organizers can do this.")


def reference_of(phase: Phase) -> Reference:
    if phase.reference is None:
        raise Conflict("This phase has no reference yet.")
    return phase.reference


def visible_challenges(user: Person) -> QuerySet[Challenge]:
    if not isinstance(user, User):
        return Challenge.objects.filter(is_public=True)
    if user.is_admin:
        return Challenge.objects.all()
    return Challenge.objects.filter(Q(is_public=True) | Q(pk__in=user.organized.all()))
