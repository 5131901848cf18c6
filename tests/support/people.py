"""Signing up and in as a person does, and the outbox as their mailbox."""

import re

import pytest
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.utils import timezone

from challenge_platform.accounts.models import Mail

PASSWORD = "a test pass phrase"
UNREACHED_SMTP = {"EMAIL_HOST": "127.0.0.1"}  # for tests that run no jobs


@pytest.fixture(autouse=True)
def outbox_and_quick_passwords(settings):
    """Django's test runner puts its own mail backend in the outbox's place."""
    settings.EMAIL_BACKEND = "challenge_platform.accounts.mail.OutboxBackend"
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def sign_up(client, email="new@example.org", **fields):
    form = {"name": "Test Newcomer", "affiliation": "Test Lab", "email": email, "password1": PASSWORD}
    return client.post("/accounts/signup/", form | fields, follow=True)


def sign_in(client, email, password=PASSWORD, **options):
    return client.post("/accounts/login/", {"login": email, "password": password}, **options)


def is_signed_in(client):
    return "_auth_user_id" in client.session


def reauthenticate(client):
    assert client.post("/accounts/reauthenticate/", {"password": PASSWORD}).status_code == 302


def last_link(email):
    return re.search(r"https?://\S+", Mail.objects.filter(to=email).first().body)[0]


def totp_code(secret, steps=0):
    return format_hotp_value(hotp_value(secret, int(timezone.now().timestamp()) // 30 + steps))


def turn_on_two_factor(client):
    reauthenticate(client)
    secret = client.get("/accounts/2fa/totp/activate/").context["form"].secret
    assert client.post("/accounts/2fa/totp/activate/", {"code": totp_code(secret)}).status_code == 302
    return secret
