import pytest

from challenge_platform.plumbing.jobs import registry


@pytest.fixture
def kind(db, monkeypatch):
    """`kind(run, ...)` registers the job kind "test" for this test only."""
    monkeypatch.setitem(registry.handlers, "test", None)

    def register(run=lambda job: None, give_up=None, **options):
        del registry.handlers["test"]
        registry.handler(registry.JobKind("test", **options), give_up)(run)

    register()
    return register
