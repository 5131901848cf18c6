import pytest
from django.test import Client

from tests.support import make
from tests.support.people import PASSWORD, is_signed_in, last_link, sign_in, totp_code, turn_on_two_factor

pytestmark = pytest.mark.django_db


@pytest.fixture
def user(client):
    user = make.user(password=PASSWORD)
    sign_in(client, user.email)
    user.secret = turn_on_two_factor(client)
    return user


def gets_in(user, code, password=PASSWORD):
    client = Client()
    assert sign_in(client, user.email, password).url == "/accounts/2fa/authenticate/"
    assert not is_signed_in(client)
    client.post("/accounts/2fa/authenticate/", {"code": code})
    return is_signed_in(client)


def test_the_password_alone_is_not_enough(user):
    assert not gets_in(user, totp_code(user.secret, steps=5))
    assert gets_in(user, totp_code(user.secret, steps=1))


def test_a_recovery_code_works_once(client, user):
    code = client.get("/accounts/2fa/recovery-codes/").context["unused_codes"][0]
    assert [gets_in(user, code), gets_in(user, code)] == [True, False]


def test_a_reset_link_does_not_get_past_it(user):
    client, new = Client(), "another pass phrase"
    client.post("/accounts/password/reset/", {"email": user.email})
    client.post(client.get(last_link(user.email)).url, {"password1": new, "password2": new})
    assert not is_signed_in(client)
    assert not gets_in(user, "", new)
