"""Where this site departs from allauth's ways."""

import secrets
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from django.conf import settings
from django.db import IntegrityError, transaction
from django.forms import BaseForm
from django.http import Http404, HttpRequest, HttpResponse

from ..plumbing.core.links import absolute
from ..plumbing.core.refusals import Denied
from . import floods
from .addresses import claim_mail, contest, release, unproved
from .credentials import lock, needs_password
from .models import User
from .resets import link_for

KNOWN_BROWSER = "known_browser"
YEAR = 365 * 24 * 3600


class AccountAdapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "email_password_mismatch": "The address or the password is wrong.",
        "too_many_login_attempts": "Too many wrong tries. Wait five minutes, or reset your password.",
    }

    def get_email_confirmation_url(self, request: HttpRequest, emailconfirmation: Any) -> str:
        return absolute("account_confirm_email", emailconfirmation.key)

    def get_reset_password_from_key_url(self, key: str) -> str:
        return absolute("account_reset_password_from_key", *key.split("-", 1))

    def save_user(self, request: HttpRequest, user: User, form: BaseForm, commit: bool = True) -> User:
        user = super().save_user(request, user, form, commit=False)  # hashing is slow: outside a transaction
        try:
            with transaction.atomic():
                user.save()
        except IntegrityError:  # a double click, whose first request has made the account
            contest(user.email, form.cleaned_data.get("password1"))  # or was it someone else?
            raise ImmediateHttpResponse(self.respond_email_verification_sent(request, None)) from None
        return user

    def set_password(self, user: User, password: str) -> None:
        """Saving every field would undo what an admin did to the account during the hashing."""
        user.set_password(password)
        user.save(update_fields=["password"])

    def send_account_already_exists_mail(self, email: str) -> None:
        waiting = EmailAddress.objects.filter(email=email.lower(), user__in=unproved(email)).first()
        if waiting:
            waiting.send_confirmation(self.request, signup=True)
        else:
            super().send_account_already_exists_mail(email)

    def get_email_verification_redirect_url(self, email_address: EmailAddress) -> str:
        if email_address.verified and needs_password(email_address.user):
            return link_for(email_address.user)
        return super().get_email_verification_redirect_url(email_address)

    def get_reauthentication_methods(self, user: User) -> list[dict[str, Any]]:
        """Without a mail server a code has to come through an admin, so it is the last resort."""
        methods = super().get_reauthentication_methods(user)
        if settings.SMTP:
            return methods
        without_code = [method for method in methods if method["id"] != "reauthenticate_by_code"]
        return without_code or methods

    @transaction.atomic
    def confirm_email(self, request: HttpRequest, email_address: EmailAddress) -> bool:
        email_address.user = lock(email_address.user)
        former = email_address.user.email
        if email_address.email != former and request.user != email_address.user:
            # Or a mailbox's owner could be led to hand their address to a stranger's account.
            raise Denied("Sign in to the account that asked for this address, and follow the link again.")
        release(email_address)
        confirmed = super().confirm_email(request, email_address)
        claim_mail(email_address.user, former)
        return confirmed

    def pre_login(self, request: HttpRequest, user: User, **login: Any) -> HttpResponse | None:
        if login["signup"] and login["redirect_url"]:
            user.first_page = login["redirect_url"]
            user.save(update_fields=["first_page"])
        return super().pre_login(request, user, **login)

    def post_login(self, request: HttpRequest, user: User, **login: Any) -> HttpResponse:
        if user.first_page:
            if login["redirect_url"] in (None, "", settings.LOGIN_REDIRECT_URL):
                login["redirect_url"] = user.first_page
            user.first_page = ""
            user.save(update_fields=["first_page"])
        response = super().post_login(request, user, **login)
        response.set_signed_cookie(
            KNOWN_BROWSER,
            secrets.token_hex(8),
            salt=user.email,
            max_age=YEAR,
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )
        return response

    def clean_email(self, email: str) -> str:
        """Every form that leads to a mail comes through here."""
        floods.count_mail(self.request)
        return email

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        """Strangers share one allowance of wrong passwords; a browser that has signed in has its own.

        Otherwise anyone could lock a rival out before a deadline by typing their address.
        """
        email = credentials.get("email", "").lower()
        browser = request.get_signed_cookie(KNOWN_BROWSER, default="", salt=email)
        if browser:
            # allauth counts by the address that it is given, and a reset clears only the strangers' count.
            # With the password's salt and hash in its name, this browser's count starts again too.
            password = User.objects.filter(email=email).values_list("password", flat=True).first()
            credentials["email"] = f"{email} {browser} {password}"
        else:
            floods.count_sign_in(request)
        super().pre_authenticate(request, **credentials)


class ProviderAdapter(DefaultSocialAccountAdapter):
    def get_app(self, request: HttpRequest, provider: str, client_id: str | None = None) -> SocialApp:
        try:
            return super().get_app(request, provider, client_id)
        except SocialApp.DoesNotExist:
            raise Http404("This site does not use that provider.") from None

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> User:
        user = super().populate_user(request, sociallogin, data)
        parts = filter(None, [data.get("first_name"), data.get("last_name")])
        user.name = data.get("name") or " ".join(parts)
        return user

    def get_signup_form_initial_data(self, sociallogin: SocialLogin) -> dict[str, Any]:
        return super().get_signup_form_initial_data(sociallogin) | {"name": sociallogin.user.name}
