"""A new site has no account at all. Whoever can read its log gets a link that makes the first admin."""

from django.core.signing import Signer

from ..accounts.models import User
from ..core.links import absolute


def setup_key() -> str | None:
    if User.objects.filter(is_admin=True).exists():
        return None
    return Signer(salt="first admin").signature("setup")


def setup_link() -> str | None:
    key = setup_key()
    return key and absolute("administration:setup", key)
