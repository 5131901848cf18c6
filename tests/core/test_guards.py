import pytest
from django.db import IntegrityError, transaction

from challenge_platform.challenges.audit import record
from challenge_platform.challenges.models import AuditEntry
from challenge_platform.plumbing.core.rates import limit
from challenge_platform.plumbing.core.refusals import TooMany

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("tamper", [lambda log: log.update(summary="Nothing"), lambda log: log.delete()])
def test_the_database_keeps_the_audit_log_as_written(tamper):
    record(None, None, "test", "Something")
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        tamper(AuditEntry.objects.all())
    assert AuditEntry.objects.get().summary == "Something"


@pytest.mark.parametrize(
    "header, status", [({"CONTENT_LENGTH": str(2**30)}, 413), ({"HTTP_TRANSFER_ENCODING": "chunked"}, 411)]
)
def test_a_body_that_cannot_be_taken_is_refused_unread(client, header, status):
    assert client.post("/accounts/login/", **header).status_code == status


def test_pages_are_not_cached_and_load_nothing_from_elsewhere(client):
    response = client.get("/")
    assert "no-store" in response["Cache-Control"]
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]


def test_a_rate_limit_is_per_key_and_ends_with_the_hour(time_machine):
    time_machine.move_to("2021-05-31 23:59:59+00:00", tick=False)
    for key in ("a", "a", "b"):
        limit(key, 2, "tries")
    with pytest.raises(TooMany, match="2 tries an hour"):
        limit("a", 2, "tries")
    time_machine.shift(1)
    limit("a", 2, "tries")
