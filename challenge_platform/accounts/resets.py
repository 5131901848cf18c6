"""Links that let their holder choose an account's password."""

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str

from ..plumbing.core.links import absolute
from .models import User


def link_for(user: User) -> str:
    key = default_token_generator.make_token(user)
    return absolute("account_reset_password_from_key", user_pk_to_url_str(user), key)
