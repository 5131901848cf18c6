"""The site and the token that the commands use. The two are kept together, so no other site gets it."""

import ipaddress
import json
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

import click
import httpx

from .site import Failure


def home() -> Path:
    return Path(os.environ.get("CHALLENGE_PLATFORM_HOME") or click.get_app_dir("challenge-platform"))


def write_privately(path: Path, text: str) -> None:
    """Whole or not at all, and with mode 600 from its first byte."""
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        draft.write(text)
    Path(draft.name).replace(path)


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def site_address(text: str, allow_http: bool = False) -> str:
    """From whatever was copied out of a browser: a site always lies at the root of its host."""
    text = text.strip()
    try:
        url = httpx.URL(text if "://" in text else f"//{text}")
    except httpx.InvalidURL:
        url = httpx.URL()
    local = _is_this_machine(url.host)
    scheme = url.scheme or ("http" if local else "https")
    if not url.host or scheme not in ("http", "https") or (url.port or 0) > 65535:
        raise Failure(f"“{text}” is not a site's address, such as https://example.org.")
    if scheme == "http" and not (local or allow_http):
        raise Failure("Over http, others on the network can read your token. Use https, or add --allow-http.")
    return f"{scheme}://{url.netloc.decode()}"


def plain_token(text: str) -> str:
    match = re.fullmatch(r"(?:Token\s+)?([!-~]+)", text.strip())
    if match:
        return match[1]
    raise Failure("That is not a token: one has only letters and digits.")


def save(url: str, token: str) -> None:
    write_privately(home() / "login.json", json.dumps({"url": url, "token": token}))


def load() -> tuple[str, str]:
    try:
        saved = json.loads((home() / "login.json").read_bytes())
        return saved["url"], saved["token"]
    except (FileNotFoundError, ValueError, KeyError, TypeError, RecursionError):
        raise Failure("You are not logged in. Run: challenge-platform login URL") from None
