"""allauth's forms, where one of them moves an account from one pair of hands to another."""

from typing import Any

from allauth.account import forms as account
from allauth.socialaccount import forms as socialaccount
from django.db import transaction
from django.http import HttpRequest

from . import addresses, credentials


class ClaimingForm(account.BaseSignupForm):
    """An address that nobody has proved is not taken yet."""

    account_already_exists: bool

    def try_save(self, request: HttpRequest) -> Any:
        if self.account_already_exists:
            email = self.cleaned_data["email"]
            addresses.contest(email, self.cleaned_data.get("password1"))
            self.account_already_exists = addresses.has_account(email)
        return super().try_save(request)


class SignupForm(ClaimingForm, account.SignupForm):
    pass


class ProviderSignupForm(ClaimingForm, socialaccount.SignupForm):
    pass


class ChangePasswordForm(account.ChangePasswordForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password2"].help_text = "Other browsers are then signed out, and your tokens revoked."

    def save(self) -> None:
        super().save()
        credentials.end_access(self.user)


class ResetPasswordForm(account.ResetPasswordKeyForm):
    """Whoever had the old password may have made a token, or connected a provider of their own."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.user and self.user.last_login:
            effect = "You are then signed out everywhere, and your tokens and connections are removed."
            self.fields["password2"].help_text = effect

    def save(self) -> None:
        super().save()
        with transaction.atomic():
            credentials.end_access(self.user)
            credentials.disconnect_providers(self.user)
