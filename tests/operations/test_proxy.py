"""The real Caddy and the health checks, with addresses and variables as people set them."""

import json
import os
import secrets
import socket
from contextlib import contextmanager

import httpx
import pytest

from challenge_platform.accounts.tokens import create_token
from tests.support import make
from tests.support.compose import OFFLINE, SECRETS, Container, compose_config
from tests.support.servers import Server, free_port, listens, program, wait_for

CONTENT = b"a file from the store"


@contextmanager
def deployed(folder, backing, variables, **everywhere):
    """The proxy and a web server. `everywhere` is what Docker adds to the environment of each container."""
    program("caddy")
    variables = SECRETS | variables | {"PROXY_OPTIONS": "\n".join(OFFLINE)}
    services = json.loads(compose_config(folder, variables).stdout)["services"]
    for name in ("DATABASE_URL", "REDIS_URL"):
        del services["web"]["environment"][name]
    health_port = str(free_port())
    check = services["proxy"]["healthcheck"]
    check["test"] = [word.replace("2020", health_port) for word in check["test"]]
    with Container(services["web"], **backing, **everywhere) as web:
        # Caddy exempts "localhost" from http_proxy, but not this spelling, nor the name "web".
        changes = {"WEB_SERVERS": f"LOCALHOST:{web.port}", "HEALTH_PORT": health_port}
        with Container(services["proxy"], **changes, **everywhere) as proxy:
            wait_for(web.is_healthy, 180, "the web server")
            wait_for(proxy.is_healthy, what="the proxy")
            wait_for(lambda: listens(httpx.URL(variables["SITE_URL"]).port), what="the site's port")
            yield


def download(site_url):
    challenge = make.challenge()
    dataset = make.dataset(challenge, CONTENT)
    make.run_jobs()
    token = create_token(make.team(challenge).captain, "test")
    address = f"{site_url}/api/v1/challenges/{challenge.slug}/datasets/{dataset.pk}/download/"
    return httpx.get(address, headers={"Authorization": f"Token {token}"}, timeout=60)


class StoreFront(Server):
    """Puts a store on HTTPS's own port, at a loopback address that no other test has."""

    def __init__(self, store_url):
        super().__init__()
        self.store_url = store_url
        self.host = f"127.{1 + secrets.randbelow(250)}.{secrets.randbelow(250)}.2"
        try:
            socket.create_server((self.host, 443)).close()
        except OSError:
            pytest.skip("port 443 is taken, or needs root")

    def prepare(self):
        self.environment = {"HOME": str(self.folder), "PATH": os.environ["PATH"]}
        options = "\n".join([*OFFLINE, "admin off", "auto_https disable_redirects"])
        lines = [
            f"bind {self.host}",
            # SeaweedFS forgives a port in Host that was not signed. Other stores need not.
            f"@unsigned not vars {{http.request.hostport}} {self.host}",
            'respond @unsigned "SignatureDoesNotMatch" 403',
            f"reverse_proxy {self.store_url}",
        ]
        site = "\n".join(lines)
        (self.folder / "Caddyfile").write_text(f"{{\n{options}\n}}\nhttps://{self.host} {{\n{site}\n}}\n")

    def command(self):
        return [program("caddy"), "run"]

    def is_ready(self):
        return "certificate obtained successfully" in self.log()


def test_trailing_slashes_and_http_proxy_change_nothing(site_environment, bucket, tmp_path):
    program("wget")
    site_url = f"http://127.0.0.1:{free_port()}"
    variables = bucket | {"SITE_URL": f"{site_url}/", "S3_ENDPOINT_URL": f"{bucket['S3_ENDPOINT_URL']}/"}
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        http_proxy = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        with deployed(tmp_path, site_environment, variables, http_proxy=http_proxy):
            assert httpx.get(f"{site_url}/no-such-page/").status_code == 404
            assert download(site_url).content == CONTENT


def test_a_store_on_its_default_port_gets_the_host_that_was_signed(site_environment, bucket, tmp_path):
    site_url = f"http://127.0.0.1:{free_port()}"
    with StoreFront(bucket["S3_ENDPOINT_URL"]) as front:
        (authority,) = front.folder.rglob("root.crt")
        variables = bucket | {"SITE_URL": site_url, "S3_ENDPOINT_URL": f"https://{front.host}"}
        with deployed(tmp_path, site_environment, variables, SSL_CERT_FILE=str(authority)):
            assert download(site_url).content == CONTENT
