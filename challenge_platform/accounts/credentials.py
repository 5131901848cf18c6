"""The ways into an account, and how they are shut."""

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.db import transaction
from django.db.models import F

from ..plumbing.core.refusals import Denied
from .models import User


def lock(user: User) -> User:
    """The person as they are now. Whatever changes their rights, teams or credentials takes turns on this."""
    return User.objects.select_for_update(no_key=True).get(pk=user.pk)


def lock_active(user: User) -> User:
    """For what a person does themselves: their account may have been shut since the request began."""
    current = lock(user)
    if not current.is_active or current.access_version != user.access_version:
        raise Denied("You were signed out a moment ago. Sign in again.")
    return current


@transaction.atomic
def end_access(user: User) -> None:
    """End every session, token and reset link, and a change of address that one of them began."""
    User.objects.filter(pk=user.pk).update(access_version=F("access_version") + 1)
    user.refresh_from_db(fields=["access_version"])
    user.tokens.all().delete()
    EmailAddress.objects.filter(user=user, verified=False).exclude(email=user.email).delete()


def disconnect_providers(user: User) -> None:
    SocialAccount.objects.filter(user=user).delete()


def drop_credentials(user: User) -> None:
    """Every way in but the password."""
    end_access(user)
    disconnect_providers(user)
    Authenticator.objects.filter(user=user).delete()


def needs_password(user: User) -> bool:
    """Whether an open account has no way in, as after two people signed up with its address."""
    if not user.is_active or user.has_usable_password():
        return False
    return not SocialAccount.objects.filter(user=user).exists()
