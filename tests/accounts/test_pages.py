"""allauth's pages that keep their own template, in our layouts and elements."""

import re

import pytest

from tests.support import make
from tests.support.people import PASSWORD, sign_in, turn_on_two_factor

PAGES = [
    "logout/",
    "inactive/",
    "email/",
    "reauthenticate/",
    "reauthenticate/code/",
    "password/change/",
    "password/reset/",
    "password/reset/done/",
    "password/reset/key/1-wrong/",
    "password/reset/key/done/",
    "confirm-email/",
    "confirm-email/wrong/",
    "2fa/",
    "2fa/reauthenticate/",
    "2fa/totp/deactivate/",
    "2fa/recovery-codes/",
    "2fa/recovery-codes/generate/",
    "3rdparty/",
    "3rdparty/login/cancelled/",
    "3rdparty/login/error/",
]


@pytest.mark.django_db
def test_each_has_the_sites_frame_one_heading_and_no_inline_code(client):
    sign_in(client, make.user(password=PASSWORD).email)
    turn_on_two_factor(client)
    for path in PAGES:
        text = client.get("/accounts/" + path, follow=True).text
        assert "core/site.css" in text and text.count("<h1") == 1, path
        assert re.search(r"<title>\s*\w", text), path
        assert not re.search(r"style=|<style|<script>| on\w+=", text), path
