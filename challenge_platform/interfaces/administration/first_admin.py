"""A new site has no account at all. Whoever can read its log gets a link that makes the first admin."""

from django.core.signing import Signer
from django.db import transaction
from django.utils.crypto import constant_time_compare

from ...accounts import addresses, credentials
from ...accounts.models import User
from ...challenges.audit import record
from ...plumbing.core.links import absolute
from ...plumbing.core.refusals import require
from .people import why_not_be_admin


def setup_key() -> str | None:
    if User.objects.filter(is_admin=True).exists():
        return None
    return Signer(salt="first admin").signature("setup")


def setup_link() -> str | None:
    key = setup_key()
    return key and absolute("administration:setup", key)


def is_setup_key(key: str) -> bool:
    expected = setup_key()
    return expected is not None and constant_time_compare(key, expected)


@transaction.atomic
def create_admin(email: str, name: str, affiliation: str, password: str) -> User:
    """For whoever runs the server. If the address has an account, this password becomes the only way in.

    So a stranger who signed up with it first gains nothing, and an admin who is locked out gets back in.
    """
    user = User.objects.filter(email=email.lower()).first() or User.objects.create_user(email)
    user = credentials.lock(user)
    require(why_not_be_admin(user))
    user.name = name
    user.affiliation = affiliation
    user.is_active = True
    user.is_admin = True
    user.set_password(password)
    user.save()
    credentials.drop_credentials(user)
    addresses.settle(user, user.email)
    record(None, None, "person.admin", f"Made person {user.pk} an admin with a new password, from the server")
    return user
