"""Two actions that rule each other out, at the same moment: one of them is refused."""

from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from challenge_platform.challenges.models import Challenge, Phase
from challenge_platform.datasets.services import add_dataset
from challenge_platform.editing import challenges as editing
from challenge_platform.editing import parts
from challenge_platform.interfaces.administration import own_account, people
from challenge_platform.plumbing.core.refusals import Refusal
from challenge_platform.plumbing.files.models import StoredFile
from challenge_platform.submissions import review, services
from challenge_platform.submissions.models import Submission
from challenge_platform.teams import membership
from tests.support import make
from tests.support.races import at_once

DEADLINE = datetime(2090, 5, 31, tzinfo=UTC)
DAY = timedelta(days=1)
ROUNDS = 5


def refusals(*actions):
    return sum(isinstance(outcome, Refusal) for outcome in at_once(actions))


@pytest.mark.django_db(transaction=True)
def test_an_extension_and_a_public_release_before_its_end():
    for _ in range(ROUNDS):
        phase = make.phase(closes_at=DEADLINE)
        challenge = phase.challenge
        organizer = make.organizer(challenge)
        as_loaded = Phase.objects.select_related("task__challenge").get(pk=phase.pk)
        extend = partial(
            review.allow, organizer, as_loaded, make.team(challenge), "Outage", DEADLINE + 2 * DAY
        )
        release = partial(editing.change_challenge, organizer, challenge, {"public_data_at": DEADLINE + DAY})
        assert refusals(extend, release) == 1


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("role", ["organizer", "admin"])
@pytest.mark.parametrize("way", ["found", "join"])
def test_entering_a_team_and_gaining_sight_of_the_references(role, way):
    admin = make.user(is_admin=True)
    challenge = make.challenge()
    team = make.team(challenge)
    for _ in range(ROUNDS):
        person = make.user()
        actions = {
            "organizer": partial(editing.add_organizer, admin, challenge, person.email),
            "admin": partial(people.set_admin, admin, person, True),
            "found": partial(membership.found_team, person, challenge, person.name),
            "join": partial(membership.join_team, person, challenge, team.invitation_code),
        }
        assert refusals(actions[role], actions[way]) == 1


@pytest.mark.django_db(transaction=True)
def test_two_datasets_of_one_name():
    for _ in range(ROUNDS):
        add = partial(add_dataset, None, make.challenge(), make.stored(b"data"))
        assert refusals(add, add) == 1


@pytest.mark.django_db(transaction=True)
def test_two_deletions_of_one_page():
    page = parts.add_page(None, make.challenge(), {"title": "Test"})
    delete = partial(parts.delete, None, page)
    assert refusals(delete, delete) == 1


@pytest.mark.django_db(transaction=True)
def test_an_erased_account_stays_in_no_team():
    team = make.team(make.challenge())
    for _ in range(ROUNDS):
        person = make.user()
        join = partial(membership.join_team, person, team.challenge, team.invitation_code)
        at_once([join, partial(own_account.erase_account, person)])
        assert not person.memberships.exists()


@pytest.mark.django_db
@pytest.mark.parametrize("send", [services.upload, services.submit])
@pytest.mark.parametrize("event", ["sole member leaves", "one of two leaves", "phase is deleted"])
def test_an_upload_that_loses_its_team_or_phase_on_the_way_is_refused(send, event, monkeypatch):
    phase = make.phase()
    team = make.team(phase.challenge, members=2 if event == "one of two leaves" else 1)

    def store_meanwhile(*arguments):
        monkeypatch.undo()
        if event == "phase is deleted":
            parts.delete(None, phase)
        else:
            membership.remove_member(team.captain, team.memberships.get(user=team.captain))
        return services.store(*arguments)

    monkeypatch.setattr(services, "store", store_meanwhile)
    with pytest.raises(Refusal):
        send(team.captain, phase, make.results())
    assert not Submission.objects.exists()
    assert not StoredFile.objects.filter(name="results.npy").exists()


@pytest.mark.django_db
@pytest.mark.parametrize("way", ["upload", "submit", "confirm"])
def test_an_entry_whose_challenge_becomes_a_draft_on_the_way_is_refused(way, monkeypatch):
    phase = make.phase()
    captain = make.team(phase.challenge).captain
    checked = services.upload(captain, phase, make.results())
    sends = {
        "upload": partial(services.upload, captain, phase, make.results()),
        "submit": partial(services.submit, captain, phase, make.results()),
        "confirm": partial(services.confirm, captain, checked, make.note()),
    }

    def store_meanwhile(*arguments):
        monkeypatch.undo()
        editing.set_public(None, Challenge.objects.get(), False)
        return services.store(*arguments)

    monkeypatch.setattr(services, "store", store_meanwhile)
    with pytest.raises(Refusal, match="draft"):
        sends[way]()
    assert Submission.objects.get().confirmed_at is None


@pytest.mark.django_db(transaction=True)
def test_the_first_entry_and_a_return_to_draft():
    for _ in range(ROUNDS):
        phase = make.phase()
        submit = partial(services.submit, make.team(phase.challenge).captain, phase, make.results())
        hide = partial(editing.set_public, None, Challenge.objects.get(pk=phase.challenge.pk), False)
        assert refusals(submit, hide) == 1
