"""A person has one verified address, and for a while perhaps a second that is to replace it."""

from allauth.account.models import EmailAddress
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from ..plumbing.core.refusals import Conflict
from . import credentials
from .models import Mail, User


def claim_mail(user: User, email: str) -> None:
    """As a person gives up an address, so that erasing the account still finds what was written to it."""
    Mail.objects.filter(to=email, recipient=None).update(recipient=user)


def has_account(email: str) -> bool:
    return User.objects.filter(email=email.lower()).exists()


def unproved(email: str) -> QuerySet[User]:
    """The sign-up that named this address and never proved it, if there is one."""
    claims = User.objects.filter(email=email.lower(), last_login=None)
    return claims.exclude(pk__in=EmailAddress.objects.filter(verified=True).values("user"))


def release(address: EmailAddress) -> None:
    """Drop a sign-up that named this address and never proved it, now that another account has."""
    unproved(address.email).exclude(pk=address.user_id).delete()


def contest(email: str, password: str | None) -> None:
    """Someone signs up with an address that another may have named first, without proving it.

    Either of them may be the stranger, so neither's password is kept: whoever proves the address chooses one.
    """
    changes_to_it = EmailAddress.objects.filter(email=email.lower(), verified=False)
    changes_to_it.exclude(user__email=email.lower()).delete()
    first = unproved(email).first()
    if first is None:
        return
    if password and first.check_password(password):  # the same person again
        return
    with transaction.atomic():
        first = credentials.lock(first)
        if not unproved(email).exists():  # it was verified meanwhile
            return
        first.set_unusable_password()
        first.first_page = reverse("administration:profile")  # the name may be the stranger's too
        first.save(update_fields=["password", "first_page"])
        credentials.drop_credentials(first)


def settle(user: User, email: str) -> None:
    """Make this the person's one address, verified without mail."""
    EmailAddress.objects.filter(user=user).exclude(email=email).delete()
    address, _ = EmailAddress.objects.get_or_create(user=user, email=email)
    release(address)
    if User.objects.filter(email=email).exclude(pk=user.pk).exists():
        raise Conflict(f"Another account already uses {email}.")
    address.verified = True
    address.primary = True
    address.save()
    claim_mail(user, user.email)
    user.email = email
    user.save(update_fields=["email"])
