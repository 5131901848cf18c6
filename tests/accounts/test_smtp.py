import pytest
from environ import Env

from challenge_platform.accounts.mail import post
from tests.support import make
from tests.support.servers import MailServer


class Listening(MailServer):
    async def handle_DATA(self, server, session, envelope):
        self.greeting = session.host_name
        return await super().handle_DATA(server, session, envelope)


@pytest.mark.parametrize(
    ("site_url", "name"),
    [
        ("https://challenges.example.org:8443", "challenges.example.org"),
        ("https://bücher.example", "xn--bcher-kva.example"),
        ("http://127.0.0.1:8000", "[127.0.0.1]"),  # RFC 5321, section 4.1.3
        ("http://[::1]:8000", "[IPv6:::1]"),
    ],
)
def test_mail_names_the_site_and_not_the_machine(db, settings, site_url, name):
    settings.SITE_URL = site_url
    with Listening() as server:
        settings.SMTP = Env.email_url_config(server.url)
        post("someone@example.org", "A subject", "A text")
        make.run_jobs()
    assert server.greeting == name
    assert dict(server.received[0].raw_items())["Message-ID"].endswith(f"@{name}>")
