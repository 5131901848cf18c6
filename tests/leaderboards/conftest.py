from dataclasses import replace

import pytest

from challenge_platform.plumbing.jobs.models import Job
from challenge_platform.plumbing.jobs.registry import handlers
from tests.support import make


@pytest.fixture(autouse=True)
def no_job_fails(db):
    yield
    assert not list(
        Job.objects.exclude(error="").exclude(error__contains="on purpose").values("kind", "error")
    )


@pytest.fixture(autouse=True)
def reports(monkeypatch):
    """Drawing a report takes seconds, so only a test that calls `reports()` gets them."""
    real = handlers["report"]
    monkeypatch.setitem(handlers, "report", replace(real, run=lambda job: None))
    return lambda: monkeypatch.setitem(handlers, "report", real)


@pytest.fixture
def phase():
    return make.phase(**make.OPEN_BOARD)


@pytest.fixture
def blind():
    return make.phase(max_submissions=0)


@pytest.fixture
def organizer(phase):
    return make.organizer(phase.challenge)


@pytest.fixture
def admin():
    return make.user(is_admin=True)
