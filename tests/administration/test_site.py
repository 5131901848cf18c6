import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from challenge_platform.challenges.audit import record
from challenge_platform.challenges.models import Challenge
from challenge_platform.leaderboards.freezing import freeze
from challenge_platform.leaderboards.publishing import publish
from tests.support import make
from tests.support.people import sign_up

pytestmark = pytest.mark.django_db


@pytest.fixture
def admin():
    return make.user(is_admin=True)


def frozen_phase():
    phase = make.phase()
    make.submission(phase, make.team(phase.challenge))
    freeze(make.organizer(phase.challenge), phase)
    make.run_jobs()
    return phase


def test_a_frozen_board_waits_on_the_overview_until_it_is_published(signed_in, admin):
    make.phase()
    phase, client = frozen_phase(), signed_in(admin)
    [board] = client.get("/admin/").context["boards"]
    assert board.phase == phase and client.get(board.publish_url).status_code == 200
    publish(admin, phase)
    assert client.get("/admin/").context["boards"] == []


def test_appointing_and_removing_organizers(signed_in, admin):
    challenge, person, client = make.challenge(), make.user(), signed_in(admin)
    url, first = f"/admin/challenges/{challenge.slug}/organizers/", make.organizer(challenge)
    assert (
        "competes here" in client.post(url, {"email": make.team(challenge).captain.email}, follow=True).text
    )
    client.post(url, {"email": person.email})
    client.post(f"{url}{first.pk}/remove/")
    assert list(challenge.organizers.all()) == [person]


def test_the_log_covers_every_challenge_and_outlives_a_draft(signed_in, admin):
    kept, gone = make.challenge(), make.challenge()
    record(admin, kept, "test", f"Did one thing to person {admin.pk}0")
    record(None, gone, "test", f"Did another to person {admin.pk}", "For a reason")
    Challenge.objects.filter(pk=gone.pk).delete()
    record(None, None, "test", f"Did a third to person {admin.pk}7")
    client = signed_in(admin)
    assert all(
        text in client.get("/admin/audit/").text for text in (kept.title, "A deleted draft", "a third")
    )
    assert len(client.get("/admin/audit/?q=A+REASON").context["page"]) == 1
    assert "a third" not in client.get(f"/admin/people/{admin.pk}/").text
    assert len(client.get(f"/admin/people/{admin.pk}/").context["page"]) == 2


def test_lists_take_a_constant_number_of_queries(signed_in, admin):
    client = signed_in(admin)

    def add_and_count(number):
        frozen_phase().challenge.organizers.add(admin)
        sign_up(Client(), f"new{number}@example.org")
        record(admin, None, "test", "A test")
        with CaptureQueriesContext(connection) as queries:
            for path in "", "people/", f"people/{admin.pk}/", "challenges/", "outbox/", "audit/":
                assert client.get("/admin/" + path).status_code == 200
            client.get("/accounts/profile/")
        return len(queries)

    assert len({add_and_count(number) for number in range(3)}) == 1
