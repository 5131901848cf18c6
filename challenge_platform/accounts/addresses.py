"""A person has one verified address, and for a while perhaps a second that is to replace it."""

from allauth.account.models import EmailAddress

from ..core.refusals import Conflict
from .models import Mail, User


def claim_mail(user: User, email: str) -> None:
    """As a person gives up an address, so that erasing the account still finds what was written to it."""
    Mail.objects.filter(to=email, recipient=None).update(recipient=user)


def release(address: EmailAddress) -> None:
    """Drop a sign-up that named this address and never proved it, now that another account has."""
    claims = User.objects.filter(email=address.email, last_login=None).exclude(pk=address.user_id)
    claims.exclude(pk__in=EmailAddress.objects.filter(verified=True).values("user")).delete()


def settle(user: User, email: str) -> None:
    """Make this the person's one address, verified without mail."""
    EmailAddress.objects.filter(user=user).exclude(email=email).delete()
    address, _ = EmailAddress.objects.get_or_create(user=user, email=email)
    release(address)
    if User.objects.filter(email=email).exclude(pk=user.pk).exists():
        raise Conflict(f"Another account already uses {email}.")
    address.verified = address.primary = True
    address.save()
    claim_mail(user, user.email)
    user.email = email
    user.save(update_fields=["email"])
