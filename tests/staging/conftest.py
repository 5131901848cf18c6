import pytest
import time_machine

from challenge_platform.plumbing.jobs.models import Job
from tests.staging.stage import utc


@pytest.fixture
def clock(db, settings):
    """`clock("2021-05-17")` moves to that instant, in UTC. At the end, no job may have failed."""
    settings.JOB_LEASE_SECONDS = 3600  # the thread that renews a lease cannot see the test's transaction
    with time_machine.travel(0, tick=False) as traveller:
        yield lambda instant: traveller.move_to(utc(instant))
    assert not list(Job.objects.exclude(state="done", error="").values("kind", "error"))
