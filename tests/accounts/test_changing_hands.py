"""Whoever had a way into an account loses it when the account is shut or goes to its rightful owner."""

from datetime import timedelta
from importlib import import_module

import pytest
import time_machine
from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.apps import apps
from django.test import Client
from django.utils import timezone

from challenge_platform.accounts.mail import post
from challenge_platform.accounts.models import Mail, User
from challenge_platform.accounts.tokens import create_token
from challenge_platform.interfaces.administration import first_admin, own_account, people
from challenge_platform.plumbing.core.refusals import Denied
from tests.support import make
from tests.support.people import PASSWORD, is_signed_in, last_link, reauthenticate, sign_in, sign_up

pytestmark = pytest.mark.django_db

ADDRESS = "owner@example.org"
STRANGERS = "a stranger's pass phrase"
NEW = "a brand new pass phrase"


def opens(email, password):
    client = Client()
    sign_in(client, email, password)
    return is_signed_in(client)


def choose_password(link, client=None):
    client = client or Client()
    form = client.get(link).url
    assert client.post(form, {"password1": NEW, "password2": NEW}).status_code == 302


def is_live(reset_link):
    return Client().get(reset_link).status_code == 302


@pytest.mark.parametrize("passwords", [(STRANGERS, PASSWORD), (PASSWORD, STRANGERS)])
@pytest.mark.parametrize("proof", ["link", "vouch"])
def test_of_two_sign_ups_with_one_address_only_its_owner_gets_in(passwords, proof):
    for password in passwords:
        sign_up(Client(), ADDRESS, password1=password)
    if proof == "link":
        reset_link = Client().post(last_link(ADDRESS)).url
    else:
        admin = make.user(is_admin=True)
        person = User.objects.get(email=ADDRESS)
        people.vouch(admin, person, ADDRESS)
        assert "choose a password" in Mail.objects.first().body
        reset_link = people.reset_link(admin, person)
    assert not opens(ADDRESS, STRANGERS)
    choose_password(reset_link)
    assert sign_in(Client(), ADDRESS, NEW).url == "/accounts/profile/"


def test_a_second_sign_up_also_removes_the_provider_of_the_first():
    sign_up(Client(), ADDRESS, password1=STRANGERS)
    SocialAccount.objects.create(user=User.objects.get(), provider="orcid", uid="stranger")
    sign_up(Client(), ADDRESS.upper())
    assert not SocialAccount.objects.exists()


def test_signing_up_again_with_the_same_password_keeps_it_and_mails_a_link():
    with time_machine.travel(timezone.now() - timedelta(days=4)):
        sign_up(Client(), ADDRESS)
    sign_up(Client(), ADDRESS)
    assert Mail.objects.count() == 2
    Client().post(last_link(ADDRESS))
    assert opens(ADDRESS, PASSWORD)


def test_signing_up_does_nothing_to_a_verified_account():
    make.user(email=ADDRESS, password=PASSWORD)
    sign_up(Client(), ADDRESS, password1=STRANGERS)
    assert opens(ADDRESS, PASSWORD)
    assert not opens(ADDRESS, STRANGERS)


def test_the_migration_finds_addresses_that_were_already_contested():
    sign_up(Client(), ADDRESS, password1=STRANGERS)
    sign_up(Client(), "alone@example.org")
    verified = make.user(password=PASSWORD)
    for email in ADDRESS, verified.email:
        post(email, "[Test] You already have an account", "Sign in instead.")
    migration = import_module("challenge_platform.accounts.migrations.0003_contested_sign_ups")
    migration.drop_their_credentials(apps, None)
    assert [user.email for user in User.objects.all() if not user.has_usable_password()] == [ADDRESS]


def ask_for_address(user, email):
    client = Client()
    sign_in(client, user.email)
    reauthenticate(client)
    client.post("/accounts/email/", {"email": email, "action_add": ""})
    return client


def test_asking_for_an_address_does_not_keep_its_owner_from_signing_up():
    stranger = make.user(password=PASSWORD)
    with time_machine.travel(timezone.now() - timedelta(hours=1)):
        ask_for_address(stranger, ADDRESS)
    sign_up(Client(), ADDRESS, password1=NEW)
    Client().post(last_link(ADDRESS))
    assert opens(ADDRESS, NEW)
    assert not opens(ADDRESS, PASSWORD)


def test_a_change_of_address_is_confirmed_only_from_the_account_that_asked():
    user = make.user(password=PASSWORD)
    client = ask_for_address(user, ADDRESS)
    link = last_link(ADDRESS)
    assert Client().post(link).url.startswith("/accounts/login/?next=/accounts/confirm-email/")
    assert not opens(ADDRESS, PASSWORD)
    client.post(link)
    assert opens(ADDRESS, PASSWORD)


def reset_by_mail(admin, user):
    Client().post("/accounts/password/reset/", {"email": user.email})
    choose_password(last_link(user.email))


def reset_by_admin(admin, user):
    choose_password(people.reset_link(admin, user))


def change_password(admin, user):
    client = Client()
    sign_in(client, user.email)
    client.post("/accounts/password/change/", {"oldpassword": PASSWORD, "password1": NEW, "password2": NEW})
    assert client.get("/api/v1/me/").status_code == 200  # this browser alone stays


def deactivate_and_reactivate(admin, user):
    people.set_active(admin, user, False, "Stolen")
    people.set_active(admin, user, True, "Recovered")


def remove_second_factor(admin, user):
    Authenticator.objects.create(user=user, type=Authenticator.Type.TOTP, data={})
    people.reset_two_factor(admin, user, "Lost phone")


def take_over_from_the_server(admin, user):
    first_admin.create_admin(user.email, "Test Admin", "Test Lab", NEW)


def erase(admin, user):
    own_account.erase_account(User.objects.get(pk=user.pk))


@pytest.mark.parametrize(
    "event",
    [
        reset_by_mail,
        reset_by_admin,
        change_password,
        deactivate_and_reactivate,
        remove_second_factor,
        take_over_from_the_server,
        erase,
    ],
)
def test_no_earlier_way_in_survives(event):
    admin = make.user(is_admin=True)
    user = make.user(password=PASSWORD)
    browser = ask_for_address(user, "thief@example.org")
    script = Client(headers={"Authorization": f"Token {create_token(user, 'old')}"})
    reset_link = people.reset_link(admin, user)
    assert script.get("/api/v1/me/").status_code == 200
    assert is_live(reset_link)

    event(admin, user)

    assert browser.get("/api/v1/me/").status_code == 401
    assert script.get("/api/v1/me/").status_code == 401
    assert not is_live(reset_link)
    assert not EmailAddress.objects.filter(email="thief@example.org").exists()
    with pytest.raises(Denied):  # a request that was already under way
        create_token(user, "late")


def test_a_reset_removes_connections_but_not_the_second_factor():
    user = make.user(password=PASSWORD)
    SocialAccount.objects.create(user=user, provider="orcid", uid="thief")
    Authenticator.objects.create(user=user, type=Authenticator.Type.TOTP, data={})
    reset_by_mail(None, user)
    assert not SocialAccount.objects.exists()
    assert sign_in(Client(), user.email, NEW).url == "/accounts/2fa/authenticate/"


def test_choosing_a_password_does_not_undo_a_deactivation_in_the_same_instant(monkeypatch):
    admin = make.user(is_admin=True)
    user = make.user(password=PASSWORD)

    def admin_comes_between(user, password):
        monkeypatch.undo()
        people.set_active(admin, user, False, "Stolen")
        user.set_password(password)

    link = people.reset_link(admin, user)
    monkeypatch.setattr(User, "set_password", admin_comes_between)
    choose_password(link)
    assert not opens(user.email, NEW)
