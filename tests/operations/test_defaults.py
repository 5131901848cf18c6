"""What a site does with the environment that it happens to start in, and what it lets out."""

import io
import logging
import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import environ
import pytest
from django.core.cache import cache
from django.db import connection
from django.test import Client
from pythonjsonlogger.json import JsonFormatter

from challenge_platform.accounts import hashers
from challenge_platform.accounts.smtp import smtp_connection
from challenge_platform.accounts.tasks import forget_expired_limits
from challenge_platform.plumbing.jobs import registry
from tests.support import make
from tests.support.servers import free_port
from tests.support.site import run_command


def test_other_programs_variables_change_nothing(tmp_path):
    closed = f"127.0.0.1:{free_port()}"
    theirs = {"DEBUG": "1", "CELERY_BROKER_URL": f"redis://{closed}/9", "AWS_SESSION_TOKEN": "test"}
    ours = {
        "DATA_DIR": str(tmp_path),
        "DJANGO_SETTINGS_MODULE": "challenge_platform.settings",
        "SITE_URL": "https://localhost",
        "SECRET_KEY": "$a-test-key-that-begins-with-a-dollar",
        "JOB_SECONDS": "",
        "REDIS_URL": f"rediss://{closed}/0",
        "S3_ENDPOINT_URL": f"http://{closed}",
    } | dict.fromkeys(["S3_BUCKET", "S3_ACCESS_KEY", "S3_SECRET_KEY"], "test")
    script = """
import django, os, ssl
django.setup()
from django.conf import settings
from django.core.files.storage import default_storage
from django.test import Client
from challenge_platform.plumbing.jobs.broker import app
assert not settings.DEBUG and settings.SECRET_KEY == os.environ["SECRET_KEY"]
broker = app.connection_for_write()
assert (broker.virtual_host, broker.ssl) == ("0", {"ssl_cert_reqs": ssl.CERT_REQUIRED})
assert "Security-Token" not in default_storage.url("key")
page = Client().get("/static/core/site.css", secure=True, headers={"Host": "localhost"})
assert page["Strict-Transport-Security"] == "max-age=31536000"
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | theirs | ours, check=True)
    assert stat.S_IMODE((tmp_path / "site.sqlite3").stat().st_mode) == 0o600


@pytest.mark.parametrize(("name", "value"), [("JOB_MEMORY_MB", "4G"), ("DATABASE_URL", "sqlite:///other.db")])
def test_an_unusable_variable_is_named(tmp_path, name, value):
    done = run_command("migrate", "--data-dir", tmp_path, environment={name: value})
    assert done.stderr.startswith(f"Error: {name} must")


def test_another_programs_database_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "site.sqlite3")) as database:
        database.execute("CREATE TABLE orders (id)")
        assert "such as orders" in run_command("migrate", "--data-dir", tmp_path).stderr
        assert database.execute("SELECT name FROM sqlite_master").fetchall() == [("orders",)]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_leaves_nothing_in_another_users_site(tmp_path):
    os.chown(tmp_path, 10001, -1)
    assert "as the owner" in run_command("migrate", "--data-dir", tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(connection.vendor != "sqlite", reason="the demo is on SQLite")
def test_the_demo_stays_out_of_real_sites(site_environment):
    make.user()
    elsewhere = {"DATABASE_URL": f"postgres://127.0.0.1:{free_port()}/real"}
    arguments = ["--port", free_port(), "--data-dir", site_environment["DATA_DIR"]]
    assert "holds a real site" in run_command("demo", *arguments, environment=elsewhere, timeout=120).stderr


@pytest.mark.parametrize(
    ("url", "port", "starttls", "tls"),
    [
        ("smtp://user:test@mail.invalid:587", 587, True, False),
        ("smtp+tls://mail.invalid", 587, True, False),
        ("smtp+ssl://mail.invalid", 465, False, True),
        ("smtps://user:test@mail.invalid:465", 465, False, True),
        ("smtp://mail.invalid", 25, False, False),
        ("smtp://user:test@localhost:2525", 2525, False, False),
    ],
)
def test_a_mail_password_never_travels_in_the_clear(settings, url, port, starttls, tls):
    settings.SMTP = environ.Env.email_url_config(url)
    unopened = smtp_connection()
    assert (unopened.port, unopened.use_tls, unopened.use_ssl) == (port, starttls, tls)


def test_logs_hold_no_key_from_an_address(db, monkeypatch):
    (console,) = [handler for handler in logging.getLogger().handlers if handler.name == "console"]
    monkeypatch.setattr(console, "stream", io.StringIO())
    monkeypatch.setattr(console, "formatter", JsonFormatter())
    assert Client(enforce_csrf_checks=True).post("/setup/a-secret/?code=a-secret").status_code == 403
    assert "/setup/<str:key>/" in console.stream.getvalue() and "a-secret" not in console.stream.getvalue()


def test_expired_limits_and_their_network_addresses_are_forgotten(db):
    cache.clear(), cache.set("old", 1, -5), cache.set("new", 1, 60)
    forget_expired_limits()
    with connection.cursor() as cursor:
        cursor.execute("SELECT cache_key FROM cache")
        assert cursor.fetchall() == [(cache.make_key("new"),)]


def test_nobody_holds_a_connection_while_queueing_to_hash(monkeypatch):
    had_turn = []
    monkeypatch.setattr(hashers, "lend_connection", lambda: had_turn.append(hashers._turn.locked()))
    hashers.QueueingHasher().encode("test", "salt", 1)
    assert had_turn == [False]


def test_a_job_kind_has_one_handler():
    with pytest.raises(ValueError, match="Two handlers"):
        registry.handler(registry.JobKind("mail"))(print)
