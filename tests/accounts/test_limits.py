import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import time_machine
from allauth.account import app_settings
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.test import Client

from challenge_platform.accounts import floods
from challenge_platform.accounts.hashers import QueueingHasher
from challenge_platform.accounts.models import User
from tests.support import make
from tests.support.people import PASSWORD, is_signed_in, last_link, sign_in, sign_up

pytestmark = pytest.mark.django_db
UNUSED = {"request_login_code", "verify_phone"}


def guess(email, times):
    for number in range(times):
        stranger = Client(REMOTE_ADDR=f"192.0.2.{number}")
        sign_in(stranger, email, "wrong")


def test_a_lab_behind_one_address_signs_up_mistypes_and_signs_in():
    for number in range(40):
        email = f"lab{number}@example.org"
        sign_up(Client(), email)
        client = Client()
        client.post(last_link(email))
        sign_in(client, email, "a slip")
        sign_in(client, email)
        assert is_signed_in(client)
    assert User.objects.count() == 40


def test_guessing_from_many_addresses_stops_but_locks_no_known_browser_out(client):
    user = make.user(password=PASSWORD)
    sign_in(client, user.email)
    client.post("/accounts/logout/")
    guess(user.email, 10)
    assert "Too many wrong tries" in sign_in(Client(), user.email).text
    sign_in(client, user.email)
    assert is_signed_in(client)


def test_a_browser_is_known_to_one_account_only(client):
    user, rival = make.user(password=PASSWORD), make.user(password=PASSWORD)
    sign_in(client, rival.email)
    client.post("/accounts/logout/")
    guess(user.email, 10)
    assert "Too many wrong tries" in sign_in(client, user.email).text


@pytest.mark.parametrize("is_known", [False, True])
def test_a_reset_ends_the_wait(client, is_known):
    user = make.user(password=PASSWORD)
    if is_known:
        sign_in(client, user.email)
        client.post("/accounts/logout/")
    for _ in range(10):
        sign_in(client, user.email, "wrong")
    assert "Too many wrong tries" in sign_in(client, user.email).text
    client.post("/accounts/password/reset/", {"email": user.email})
    form = client.get(last_link(user.email)).url
    client.post(form, {"password1": "another pass phrase", "password2": "another pass phrase"})
    sign_in(client, user.email, "another pass phrase")
    assert is_signed_in(client)


@time_machine.travel("2030-01-01 12:00Z")
@pytest.mark.parametrize(("proxies", "statuses"), [(0, [302, 429, 429]), (1, [302, 302, 429])])
def test_only_our_own_proxy_names_the_client(settings, monkeypatch, proxies, statuses):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = proxies
    monkeypatch.setattr(floods, "SIGN_INS_PER_HOUR", 1)
    user = make.user(password=PASSWORD)
    chains = ["192.0.2.1", "192.0.2.2", "192.0.2.3, 192.0.2.2"]
    answers = [sign_in(Client(), user.email, headers={"x-forwarded-for": chain}) for chain in chains]
    assert [answer.status_code for answer in answers] == statuses


@time_machine.travel("2030-01-01 12:00Z")
@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ("2001:db8:0:1::1", "2001:db8:0:1::2", 429),
        ("2001:db8:0:1::1", "2001:db8:0:2::1", 302),
        ("::ffff:192.0.2.1", "::ffff:192.0.2.2", 302),
    ],
)
def test_an_ipv6_network_counts_as_one_address(monkeypatch, first, second, status):
    monkeypatch.setattr(floods, "SIGN_INS_PER_HOUR", 1)
    user = make.user(password=PASSWORD)
    sign_in(Client(REMOTE_ADDR=first), user.email)
    assert sign_in(Client(REMOTE_ADDR=second), user.email).status_code == status


@time_machine.travel("2030-01-01 12:00Z")
def test_a_flood_from_ones_own_network_locks_no_known_browser_out(client, monkeypatch):
    monkeypatch.setattr(floods, "SIGN_INS_PER_HOUR", 1)
    user = make.user(password=PASSWORD)
    sign_in(client, user.email)
    client.post("/accounts/logout/")
    assert sign_in(Client(), user.email).status_code == 429
    assert sign_in(client, user.email).url == "/"


@time_machine.travel("2030-01-01 12:00Z")
@pytest.mark.parametrize("path", ["signup/", "resend/", "password/reset/"])
def test_every_form_that_writes_mail_is_limited(monkeypatch, path):
    monkeypatch.setattr(floods, "MAILS_PER_HOUR", 2)
    form = {"name": "Test", "affiliation": "Test Lab", "password1": PASSWORD}
    answers = [Client().post("/accounts/" + path, form | {"email": f"{k}@example.org"}) for k in range(3)]
    assert [answer.status_code for answer in answers] == [302, 302, 429]


def test_no_limit_makes_a_whole_network_wait_for_one_lock():
    rates = ",".join(
        rate for action, rate in app_settings.RATE_LIMITS.items() if rate and action not in UNUSED
    )
    assert "/key" in rates and "/ip" not in rates


def test_passwords_are_hashed_one_at_a_time_and_as_django_does(monkeypatch):
    expected, encode = PBKDF2PasswordHasher().encode(PASSWORD, "salt", 10), PBKDF2PasswordHasher.encode
    running, most = [], []

    def watch(*arguments):
        running.append(1)
        time.sleep(0.01)
        most.append(len(running))
        running.pop()
        return encode(*arguments)

    monkeypatch.setattr(PBKDF2PasswordHasher, "encode", watch)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: QueueingHasher().encode(PASSWORD, "salt", 10), range(4))) == {expected}
    assert most == [1] * 4
