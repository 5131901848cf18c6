"""allauth loads this while it loads its forms, so nothing else may import it."""

from typing import Any

from allauth.account.forms import EmailAwarePasswordResetTokenGenerator


class ResetKeys(EmailAwarePasswordResetTokenGenerator):
    """A reset link ends together with the person's sessions."""

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        value = super()._make_hash_value(user, timestamp)
        return f"{value}|{user.access_version}" if user.access_version else value
