"""OpenID Connect and ORCID, against a mock provider on loopback."""

import base64
import hashlib
import json
import runpy
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
from allauth.socialaccount.models import SocialAccount
from allauth.socialaccount.providers.orcid.views import OrcidOAuth2Adapter
from django.test import Client

from challenge_platform.accounts.models import User
from tests.support import make, servers
from tests.support.people import (
    PASSWORD,
    is_signed_in,
    last_link,
    reauthenticate,
    sign_in,
    sign_up,
    turn_on_two_factor,
)

pytestmark = [pytest.mark.django_db, pytest.mark.filterwarnings("ignore:.*found in sys.modules")]
ORCID_ID = "0000-0000-0000-0000"


class Provider(BaseHTTPRequestHandler):
    def answer(self, body, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        url = self.server.url
        endpoints = {f"{name}_endpoint": f"{url}/{name}" for name in ("authorization", "token", "userinfo")}
        name = {"given-names": {"value": "Test"}, "family-name": {"value": "Researcher"}}
        answers = {
            "/.well-known/openid-configuration": {"issuer": url, "jwks_uri": f"{url}/keys", **endpoints},
            "/userinfo": self.server.claims,
            f"/{ORCID_ID}": {"orcid-identifier": {"path": ORCID_ID}, "person": {"name": name}},
        }
        self.answer(answers[self.path])

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/orcid":
            return self.answer({"access_token": "access", "orcid": ORCID_ID})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        if (form["code"], form["client_secret"]) != (proof.decode().rstrip("="), "test secret"):
            return self.answer({"error": "invalid_grant"}, 400)
        claims = {"iss": self.server.url, "aud": "test client", "exp": time.time() + 60} | self.server.claims
        self.answer({"access_token": "access", "id_token": jwt.encode(claims, "k" * 32)})

    def log_message(self, *_):
        pass


def configure(settings, monkeypatch, url):
    monkeypatch.setenv("OIDC_URL", url + "/")
    monkeypatch.setenv("OIDC_NAME", "Test University")
    for provider in "OIDC", "ORCID":
        monkeypatch.setenv(f"{provider}_CLIENT_ID", "test client")
        monkeypatch.setenv(f"{provider}_CLIENT_SECRET", "test secret")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    read = runpy.run_module("challenge_platform.settings.accounts")
    settings.SOCIALACCOUNT_PROVIDERS = read["SOCIALACCOUNT_PROVIDERS"]
    monkeypatch.setattr(OrcidOAuth2Adapter, "access_token_url", url + "/orcid")
    monkeypatch.setattr(OrcidOAuth2Adapter, "profile_url", url + "/%s")


@pytest.fixture
def provider(settings, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.claims = {
            "sub": "1",
            "name": "Test Guest",
            "email": "guest@example.org",
            "email_verified": True,
        }
        configure(settings, monkeypatch, server.url)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def visit_provider(client, query="", start="/accounts/oidc/sso/login/"):
    """The mock's code is the PKCE challenge, which its token endpoint holds the verifier to."""
    asked = dict(parse_qsl(urlsplit(client.post(start + query).url).query))
    back = {"state": asked["state"], "code": asked.get("code_challenge", "code")}
    return client.get(asked["redirect_uri"], back)


def finish(client, email="guest@example.org"):
    return client.post(
        "/accounts/3rdparty/signup/", {"name": "Test Guest", "affiliation": "Lab", "email": email}
    )


def test_signing_up_asks_for_the_affiliation_and_keeps_next(client, provider):
    assert "Continue with Test University" in client.get("/accounts/login/").text
    form = client.get(visit_provider(client, "?next=/challenges/c/join/code/").url)
    assert 'value="Test Guest"' in form.text and not User.objects.exists()
    assert finish(client).url == "/challenges/c/join/code/"
    assert is_signed_in(client) and not User.objects.get().has_usable_password()

    again = Client()
    assert visit_provider(again).url == "/" and is_signed_in(again)


def test_an_address_that_the_provider_did_not_verify_is_verified_here(client, provider):
    provider.claims["email_verified"] = False
    visit_provider(client)
    assert finish(client).url == "/accounts/confirm-email/"
    assert visit_provider(client).url == "/accounts/confirm-email/" and not is_signed_in(client)


def test_typing_another_address_does_not_verify_it(client, provider):
    visit_provider(client)
    finish(client, "other@example.org")
    user = User.objects.get()
    assert user.email == user.emailaddress_set.get(verified=True).email == "guest@example.org"


@pytest.mark.parametrize("verified", [False, True])
def test_a_matching_address_opens_no_account(client, provider, verified):
    make.user(email="guest@example.org")
    provider.claims["email_verified"] = verified
    visit_provider(client)
    finish(client)
    assert not is_signed_in(client) and not SocialAccount.objects.exists() and User.objects.count() == 1


def test_an_owner_connects_the_provider_and_two_factor_still_holds(client, provider):
    user = make.user(password=PASSWORD)
    sign_in(client, user.email)
    reauthenticate(client)
    visit_provider(client, "?process=connect")
    assert SocialAccount.objects.get().user == user
    assert "Test University" in client.get("/accounts/3rdparty/").text
    turn_on_two_factor(client)
    assert visit_provider(Client()).url == "/accounts/2fa/authenticate/"


def test_orcid(client, provider):
    assert "Continue with ORCID" in client.get("/accounts/signup/").text
    assert (
        'value="Test Researcher"'
        in client.get(visit_provider(client, start="/accounts/orcid/login/").url).text
    )
    assert finish(client).url == "/accounts/confirm-email/"
    assert SocialAccount.objects.get().uid == ORCID_ID


def test_a_provider_that_is_down_gives_a_page(client, settings, monkeypatch):
    configure(settings, monkeypatch, f"http://127.0.0.1:{servers.free_port()}")
    assert "did not answer" in client.post("/accounts/oidc/sso/login/").text


@pytest.mark.parametrize("path", ["orcid/login/", "orcid/login/callback/", "oidc/sso/login/"])
def test_no_provider_by_default(client, path):
    assert "Continue with" not in client.get("/accounts/login/").text
    assert client.post("/accounts/" + path).status_code == 404


def test_a_stranger_who_named_the_address_first_loses_their_password(client, provider):
    sign_up(Client(), "guest@example.org")
    visit_provider(client)
    finish(client)
    assert "/password/reset/key/" in client.post(last_link("guest@example.org")).url
    stranger = Client()
    sign_in(stranger, "guest@example.org")
    assert not is_signed_in(stranger)
