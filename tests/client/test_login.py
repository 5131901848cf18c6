import json
import stat
import subprocess
import sys
from http.server import BaseHTTPRequestHandler

import pytest

from challenge_platform.interfaces.client.login import site_address
from challenge_platform.interfaces.client.site import Failure
from tests.support import servers
from tests.support.network import stand_in


def answering(status, body=b"", seen=None, **headers):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if seen is not None:
                seen.append(self.headers["Authorization"])
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    return stand_in(Handler)


ME = json.dumps({"name": "[bold]Test\x1b[2J :smile:", "email": "test@example.org"}).encode()


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        (["--token", "abc"], {}),
        ([], {"input": " Token abc \n"}),
        ([], {"env": {"CHALLENGE_PLATFORM_TOKEN": "abc\r\n"}}),
    ],
)
def test_the_token_is_checked_and_stored_privately(run, tmp_path, arguments, options):
    with answering(200, ME, seen := []) as site:
        result = run("login", site.url + "/challenges/ct/", *arguments, **options)
    assert seen == ["Token abc"]
    assert result.stdout == f"Logged in to {site.url} as [bold]Test [2J :smile: (test@example.org).\n"
    stored = tmp_path / "home" / "login.json"
    assert json.loads(stored.read_text()) == {"url": site.url, "token": "abc"}
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("status", "body", "reason"),
    [
        (401, b'{"detail": "This token is unknown."}', "This token is unknown. Make a token at"),
        (200, b"<html>", "does not answer as a challenge site does"),
        (200, b"{}", "does not answer as a challenge site does"),
        (404, b"<html>", "There is no challenge site at"),
        (502, b"<html>", "answered 502 Bad Gateway"),
    ],
)
def test_a_failed_login_stores_nothing(run, tmp_path, status, body, reason):
    with answering(status, body) as site:
        assert reason in run("login", site.url, "--token", "abc", exits=1).stderr
    assert not (tmp_path / "home").exists()


def test_a_login_does_not_follow_a_redirect(run):
    with answering(200, ME, seen := []) as other, answering(302, Location=other.url) as site:
        assert f"redirects to {other.url}" in run("login", site.url, "--token", "abc", exits=1).stderr
    assert seen == []


def test_mistakes_get_a_plain_error(run):
    nobody = f"127.0.0.1:{servers.free_port()}"
    assert "connection to http://127.0.0.1" in run("login", nobody, "--token", "abc", exits=1).stderr
    assert "not a token" in run("login", nobody, "--token", "“abc”", exits=1).stderr
    assert "not logged in" in run("status", exits=1).stderr
    assert "three short names" in run("leaderboard", "ct/test", exits=2).stderr
    assert "short name" in run("download", "../ct", exits=2).stderr


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("example.org", "https://example.org"),
        (" HTTPS://Example.org:8443/api/docs/?a#b ", "https://example.org:8443"),
        ("https://name:secret@example.org", "https://example.org"),
        ("localhost:8000", "http://localhost:8000"),
        ("http://[::1]:8000/", "http://[::1]:8000"),
    ],
)
def test_addresses(typed, address):
    assert site_address(typed) == address


@pytest.mark.parametrize(
    "typed", ["", "ftp://example.org", "https://", "example.org:port", "a:99999", "http://example.org"]
)
def test_unusable_addresses(typed):
    with pytest.raises(Failure):
        site_address(typed)


def test_http_needs_consent():
    assert site_address("http://example.org", allow_http=True) == "http://example.org"


def test_the_client_never_loads_django():
    package = "challenge_platform.interfaces"
    modules = f"{package}.cli, {package}.client.submissions, {package}.client.terminal"
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert 'django' not in sys.modules"], check=True
    )
