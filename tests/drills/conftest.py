"""With TEST_DATABASE=postgresql the drills run on PostgreSQL, Redis and S3; else on the embedded set-up."""

from contextlib import ExitStack

import pytest
from django.db import connection

from tests.drills.night import Night
from tests.support.servers import Redis
from tests.support.site import Site
from tests.support.stores import bucket, seaweed  # noqa: F401

HURRIED = {"JOB_LEASE_SECONDS": "3", "JOB_RETRY_SECONDS": "0.05", "SWEEP_SECONDS": "0.5"}


@pytest.fixture
def begin(site_environment, request, tmp_path):
    """`begin(NAME=value)` starts a night on a site with those extra settings."""
    with ExitStack() as running:

        def start(**extra):
            environment = site_environment | HURRIED | extra
            environment |= {"DJANGO_SETTINGS_MODULE": "tests.drills.settings", "TRAPS": str(tmp_path)}
            environment["PYTHONPATH"] = str(request.config.rootpath)
            night = Night(tmp_path)
            if connection.vendor == "postgresql":
                night.redis = running.enter_context(Redis())
                environment |= in_bucket | {"REDIS_URL": night.redis.url}
            night.site = running.enter_context(Site(environment))
            running.enter_context(night.http)
            return night

        in_bucket = request.getfixturevalue("bucket") if connection.vendor == "postgresql" else {}
        yield start


@pytest.fixture
def night(begin):
    return begin()
