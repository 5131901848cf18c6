"""Deployment mistakes, as Django system checks."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning

from ...plumbing.core.refusals import Invalid
from ...settings import environment

SHORTEST_SECRET = 20


def uses_s3() -> bool:
    return "bucket_name" in settings.STORAGES["default"].get("OPTIONS", {})


def _errors() -> Iterator[tuple[int, str]]:
    address = urlsplit(settings.SITE_URL)
    if address.scheme not in ("http", "https") or not address.hostname or address.path or address.query:
        yield 1, "SITE_URL must be a scheme and a host, with no path: https://challenges.example.org."
    if settings.DOWNLOADS not in ("web", "proxy", "store"):
        yield 2, "DOWNLOADS must be web, proxy or store."
    if settings.DOWNLOADS == "proxy" and not settings.PROXY_COUNT:
        yield 3, "DOWNLOADS is proxy, but PROXY_COUNT is 0: every download would be empty."
    if settings.DOWNLOADS == "store" and not uses_s3():
        yield 4, "DOWNLOADS is store, but S3_BUCKET is not set."
    if settings.SMTP and not settings.SMTP.get("EMAIL_HOST"):
        yield 5, "EMAIL_URL names no server. It looks like smtp+tls://user:password@host:587."
    for name in ("SECRET_KEY", "METRICS_TOKEN"):
        if 0 < len(getattr(settings, name)) < SHORTEST_SECRET:
            yield 6, f"{name} is short enough to be guessed. Make one with `openssl rand -hex 32`."


def _warnings() -> Iterator[tuple[int, str]]:
    if not settings.SITE_URL.startswith("https://"):
        yield 1, "SITE_URL is not https, so passwords and data travel in the clear."
    elif not settings.PROXY_COUNT:
        yield 2, "PROXY_COUNT is 0 behind a TLS proxy, so all visitors share one sign-in limit."
    if uses_s3() and not environment.text("SECRET_KEY"):
        yield 3, "Set SECRET_KEY: hosts that share no disk would each make their own."
    if settings.SMTP and settings.DEFAULT_FROM_EMAIL.endswith("@localhost"):
        yield 4, "Set EMAIL_FROM: mail from localhost is rejected or taken for spam."


def broken_settings(**_: Any) -> list[CheckMessage]:
    return [Error(text, id=f"operations.E{number:03}") for number, text in _errors()]


def risky_settings(**_: Any) -> list[CheckMessage]:
    return [Warning(text, id=f"operations.W{number:03}") for number, text in _warnings()]


def require_sound_settings() -> None:
    errors = [text for _, text in _errors()]
    if errors:
        raise Invalid("\n".join(errors))
