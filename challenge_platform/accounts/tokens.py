"""Personal tokens for the API. Only their hashes are stored."""

import hashlib
import secrets

from rest_framework import authentication, exceptions

from .models import Token, User


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create_token(user: User, name: str) -> str:
    secret = secrets.token_hex(24)
    Token.objects.create(user=user, name=name, digest=_digest(secret))
    return secret


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        try:
            token = Token.objects.select_related("user").get(digest=_digest(key), user__is_active=True)
        except Token.DoesNotExist:
            raise exceptions.AuthenticationFailed("This token is unknown, or was revoked.") from None
        return token.user, token
