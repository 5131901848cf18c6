import socket

import click
import pytest

from challenge_platform.interfaces.cli.supervisor import require_free_port
from tests.support import servers


def test_asking_whether_a_port_is_free_never_opens_it(monkeypatch):
    port = servers.free_port()
    monkeypatch.setattr(socket.socket, "listen", lambda *_: pytest.fail("it listened"))
    require_free_port("127.0.0.1", port)


def test_a_port_is_taken_while_a_server_listens_and_free_right_after():
    port = servers.free_port()
    # Two web servers could share this one, and each would get half of the requests.
    with socket.create_server(("127.0.0.1", port), reuse_port=True) as server:
        with pytest.raises(click.ClickException, match="Try --port"):
            require_free_port("127.0.0.1", port)
        with socket.create_connection(("127.0.0.1", port)):
            server.accept()[0].close()  # the side that closes first lingers
    require_free_port("127.0.0.1", port)


def test_no_two_tests_get_the_same_port(monkeypatch):
    monkeypatch.setattr(servers.secrets, "randbelow", lambda _: next(draws))
    draws = iter(range(1000))
    first = servers.free_port()
    draws = iter(range(1000))
    assert servers.free_port() != first
