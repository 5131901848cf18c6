"""What admins do to accounts. Organizers can do none of it: it would be a way into an account."""

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from ...accounts import addresses, credentials, resets
from ...accounts.mail import notify
from ...accounts.models import User
from ...challenges.audit import record
from ...challenges.models import Challenge, Phase
from ...challenges.policy import require_admin
from ...plumbing.core.links import absolute
from ...plumbing.core.refusals import Conflict, Refusal, require, require_reason
from ...teams.insiders import note_departure

GROUPS = {
    "unverified": Q(unverified_email__isnull=False, is_active=True),
    "admins": Q(is_admin=True),
    "organizers": Q(is_organizer=True) | Q(may_create_challenges=True),
    "deactivated": Q(is_active=False, erased_at=None),
}


def find_people(admin: User, search: str = "", group: str = "") -> QuerySet[User]:
    """The newest first, with `unverified_email`, `has_two_factor` and `is_organizer`.

    `search` is part of a name, address or affiliation, or the number by which the audit log knows someone.
    """
    require_admin(admin)
    unverified = EmailAddress.objects.filter(user=OuterRef("pk"), verified=False)
    people = User.objects.annotate(
        unverified_email=Subquery(unverified.values("email")[:1]),
        has_two_factor=Exists(Authenticator.objects.filter(user=OuterRef("pk"))),
        is_organizer=Exists(User.organized.through.objects.filter(user=OuterRef("pk"))),
    )
    for word in search.replace("\0", "").split()[:10]:
        match = Q(name__icontains=word) | Q(email__icontains=word) | Q(affiliation__icontains=word)
        people = people.filter(match | Q(pk=int(word)) if word.isdecimal() and len(word) < 10 else match)
    return people.filter(GROUPS.get(group, Q())).order_by("-pk")


def _lock(admin: User, person: User) -> User:
    require_admin(admin)
    person = credentials.lock(person)
    if person.erased_at:
        raise Conflict("This account was erased.")
    return person


def _tell(person: User, subject: str, news: str) -> None:
    notify([person], subject, "administration/mail/account.txt", news=news)


@transaction.atomic
def vouch(admin: User, person: User, email: str) -> None:
    """Verify the address that the admin saw: the one signed up with, or the one being changed to."""
    person = _lock(admin, person)
    email = email.lower()
    if not EmailAddress.objects.filter(user=person, email=email, verified=False).exists():
        raise Conflict(f"{person} is not waiting for {email} to be verified.")
    addresses.settle(person, email)
    record(admin, None, "person.vouch", f"Vouched for the address of person {person.pk}")
    news = "An admin has vouched for your address, so you can sign in with it."
    if credentials.needs_password(person):
        news += f" First choose a password: {absolute('account_reset_password')}"
    _tell(person, "Your address is verified", news)


@transaction.atomic
def reset_link(admin: User, person: User) -> str:
    """Lets its holder choose the person's password, once and within three days."""
    person = _lock(admin, person)
    if not person.is_active:
        raise Conflict("This account is deactivated.")
    record(admin, None, "person.reset_link", f"Made a password reset link for person {person.pk}")
    _tell(person, "A reset link was made for you", "An admin has made a link that resets your password.")
    return resets.link_for(person)


@transaction.atomic
def reset_two_factor(admin: User, person: User, reason: str) -> None:
    person = _lock(admin, person)
    reason = require_reason(reason)
    if not Authenticator.objects.filter(user=person).delete()[0]:
        raise Conflict(f"{person} does not use two-factor sign-in.")
    credentials.end_access(person)  # the lost device may be signed in
    record(admin, None, "person.two_factor", f"Turned off two-factor sign-in for person {person.pk}", reason)
    _tell(
        person,
        "Two-factor sign-in is off",
        "An admin has turned off your two-factor sign-in, signed you out and revoked your tokens. "
        "Set it up anew.",
    )


def why_not_be_admin(person: User) -> Refusal | None:
    """Admins see every reference and publish every ranking. Leaving a team helps only once that is done."""
    decided = Phase.objects.filter(published_at__isnull=False).values("task__challenge")
    stake = person.memberships.filter(Q(left_at=None) | ~Q(challenge__in=decided)).first()
    if stake:
        return Conflict(f"{person} competes in {stake.challenge}, and admins see every reference.")
    return None


def require_another_admin(person: User) -> None:
    """Call it first in the transaction: two admins who step down at once then take turns."""
    admins = User.objects.filter(is_admin=True, is_active=True).order_by("pk").select_for_update(no_key=True)
    if list(admins) == [person]:
        raise Conflict("The site needs an admin. Make someone else an admin first.")


@transaction.atomic
def set_admin(admin: User, person: User, is_admin: bool) -> None:
    require_admin(admin)
    if not is_admin:
        require_another_admin(person)
    person = _lock(admin, person)
    if is_admin:
        require(why_not_be_admin(person))
        if not (person.is_active and EmailAddress.objects.filter(user=person, verified=True).exists()):
            raise Conflict("An admin needs an active account with a verified address.")
    if User.objects.filter(pk=person.pk, is_admin=not is_admin).update(is_admin=is_admin):
        summary = (
            f"Made person {person.pk} an admin"
            if is_admin
            else f"Ended the admin rights of person {person.pk}"
        )
        record(admin, None, "person.admin", summary)
        if not is_admin:
            note_departure(person, Challenge.objects.all())


@transaction.atomic
def set_creator(admin: User, person: User, may_create: bool) -> None:
    """Whether they may create challenges, which they then organize."""
    changing = User.objects.filter(pk=_lock(admin, person).pk, may_create_challenges=not may_create)
    if changing.update(may_create_challenges=may_create):
        verb = "Allowed" if may_create else "No longer allowed"
        record(admin, None, "person.creator", f"{verb} person {person.pk} to create challenges")


@transaction.atomic
def set_active(admin: User, person: User, is_active: bool, reason: str) -> None:
    """A deactivated person's sessions and tokens end for good. Their team and its entries stay."""
    require_admin(admin)
    if not is_active:
        require_another_admin(person)
    person = _lock(admin, person)
    reason = require_reason(reason)
    if User.objects.filter(pk=person.pk, is_active=not is_active).update(is_active=is_active):
        credentials.end_access(person)  # on the way back too, so that nothing from before works again
        verb = "reactivate" if is_active else "deactivate"
        record(admin, None, f"person.{verb}", f"{verb.capitalize()}d person {person.pk}", reason)
