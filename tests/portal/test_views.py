from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone
from icalendar import Calendar

from challenge_platform.submissions import review, services
from challenge_platform.teams import applications, membership
from tests.support import boards, make

pytestmark = pytest.mark.django_db


def next_step(client, challenge):
    steps = client.get(challenge.get_absolute_url()).context["steps"]
    return next(step.title for step in steps if step.current)


def test_the_checklist_leads_from_signing_up_to_the_ranking(signed_in):
    phase = make.phase(title="Test")
    challenge, person = phase.challenge, make.user()
    dataset = make.dataset(challenge)
    assert next_step(signed_in(), challenge) == "Sign up"
    client = signed_in(person)
    assert next_step(client, challenge) == "Found or join a team"
    team = membership.found_team(person, challenge, "Test Team")
    assert next_step(client, challenge) == "Apply"
    applications.apply(person, team, [], "", 1)
    assert next_step(client, challenge) == "Be approved"
    applications.approve_team(make.organizer(challenge), team)
    assert next_step(client, challenge) == "Download the data"
    client.get(dataset.get_absolute_url())
    assert next_step(client, challenge) == "Submit: Test"
    services.submit(person, phase, make.results())
    assert next_step(client, challenge) == "See the final ranking"
    challenge.terms.create(version=2, text="New terms")
    assert next_step(client, challenge) == "Accept the terms"


def test_the_calendar_holds_the_deadline_that_is_enforced_for_the_viewer(signed_in):
    deadline = datetime(2090, 5, 31, tzinfo=UTC)
    phase = make.phase(title="Test", closes_at=deadline)
    team = make.team(phase.challenge)
    review.allow(make.organizer(phase.challenge), phase, team, "Outage", deadline + timedelta(days=1))

    def dates(person):
        file = signed_in(person).get(phase.challenge.get_absolute_url() + "calendar.ics")
        return [event["dtstart"].dt for event in Calendar.from_ical(file.content).walk("VEVENT")]

    assert dates(None) == [deadline]
    assert dates(team.captain) == [datetime(2090, 6, 1, tzinfo=UTC)]


def test_calendar_events_with_the_same_words_have_ids_of_their_own(signed_in):
    challenge = make.challenge()
    for month in 5, 6:
        make.phase(challenge, title="Test", closes_at=datetime(2090, month, 20, tzinfo=UTC))
        make.dataset(challenge, name=f"{month}.bin", release_at=datetime(2090, month, 1, tzinfo=UTC))

    def ids():
        file = signed_in(make.organizer(challenge)).get(challenge.get_absolute_url() + "calendar.ics")
        return [str(event["uid"]) for event in Calendar.from_ical(file.content).walk("VEVENT")]

    before = ids()
    assert len(before) == len(set(before)) == 4
    challenge.phases().filter(closes_at__month=6).update(closes_at=datetime(2090, 7, 1, tzinfo=UTC))
    assert ids() == before  # so a calendar moves the event


def test_a_draft_is_invisible_to_all_but_its_organizers(signed_in):
    draft = make.challenge(is_public=False, title="Unannounced")
    for person in (None, make.user(), make.organizer(make.challenge())):
        assert signed_in(person).get(draft.get_absolute_url()).status_code == 404
        assert "Unannounced" not in signed_in(person).get("/").text
    assert "Unannounced" in signed_in(make.organizer(draft)).get("/").text


def test_viewing_as_a_team_takes_the_organizers_sight_away(signed_in):
    phase = make.phase()
    challenge = phase.challenge
    later = make.dataset(challenge, release_at=timezone.now() + timedelta(days=1))
    client = signed_in(make.organizer(challenge))
    assert client.get(later.get_absolute_url()).status_code == 200
    client.post(challenge.get_absolute_url() + "view-as-team/")
    assert client.get(later.get_absolute_url()).status_code == 403
    assert "Submit your results" in client.get(phase.get_absolute_url()).text
    assert "Back to organizing" in client.get(challenge.get_absolute_url() + "team/").text


def test_a_page_shows_formulas_and_keeps_markup_as_text(signed_in):
    challenge = make.challenge()
    challenge.pages.create(
        slug="a", title="A", text="$x^2$ <script>alert(1)</script> [x](javascript:alert(1))"
    )
    page = signed_in().get(challenge.get_absolute_url() + "a.html").text
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in page
    assert "&lt;script&gt;" in page
    assert 'href="javascript' not in page


def test_a_published_phase_has_no_deadline_ahead(signed_in):
    phase = make.phase(title="Test", closes_at=datetime(2090, 5, 31, tzinfo=UTC))
    make.submission(phase, make.team(phase.challenge))
    boards.publish(phase)
    moments = signed_in().get(phase.challenge.get_absolute_url()).context["moments"]
    assert [moment.events for moment in moments] == [["Test: ranking published"]]
