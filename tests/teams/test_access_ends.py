"""Access that was refused or given up does not come back by accident."""

from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from challenge_platform.editing import challenges as editing
from challenge_platform.editing import parts
from challenge_platform.interfaces.administration import people
from challenge_platform.plumbing.core.refusals import Denied, Invalid
from challenge_platform.teams import applications, membership
from challenge_platform.teams.models import Insider
from tests.support import make
from tests.support.api import api

pytestmark = pytest.mark.django_db


def states(challenge):
    return list(challenge.teams.values_list("state", flat=True))


def decide(client, challenge, decision, teams, seen_at):
    form = {"decision": decision, "team": [team.pk for team in teams], "as_seen_at": seen_at.isoformat()}
    return client.post(f"{challenge.get_absolute_url()}manage/teams/decide/", form, follow=True).text


def test_bulk_approval_takes_only_the_applications_that_were_seen_waiting(signed_in):
    challenge = make.challenge()
    organizer = make.organizer(challenge)
    teams = [make.team(challenge, state="pending") for _ in range(4)]
    _, rejected, revoked, reapplied = teams
    seen_at = timezone.now()
    applications.reject_team(organizer, rejected, "No")
    applications.approve_team(organizer, revoked)
    applications.revoke_team(organizer, revoked, "No")
    applications.reject_team(organizer, reapplied, "No")
    applications.apply(reapplied.captain, reapplied, [], "Now commercial", 1)

    page = decide(signed_in(organizer), challenge, "approve", teams, seen_at)
    assert states(challenge) == ["approved", "rejected", "revoked", "pending"]
    assert "it is rejected" in page and "it is revoked" in page and "new application" in page

    decide(signed_in(organizer), challenge, "readmit", teams, timezone.now())
    assert states(challenge) == ["approved", "approved", "approved", "pending"]


def test_the_api_undoes_a_revocation_only_when_asked_to():
    challenge = make.challenge()
    organizer = make.organizer(challenge)
    team = make.team(challenge)
    applications.revoke_team(organizer, team, "No")
    url = f"/api/v1/challenges/{challenge.slug}/teams/{team.pk}/"
    assert api(organizer).post(url + "approve/").status_code == 409
    assert states(challenge) == ["revoked"]
    api(organizer).post(url + "readmit/")
    assert states(challenge) == ["approved"]


def former_organizer(challenge):
    person = editing.add_organizer(None, challenge, make.user().email)
    editing.remove_organizer(person, challenge, person)
    return person


def former_admin(challenge):
    person = make.user(is_admin=True)
    people.set_admin(make.user(is_admin=True), person, False)
    person.refresh_from_db()
    return person


@pytest.mark.parametrize("former", [former_organizer, former_admin])
def test_whoever_could_see_the_reference_never_competes(former):
    phase = make.phase()
    challenge = phase.challenge
    team = make.team(challenge)
    parts.delete(None, phase)  # the same reference may be sent again
    person = former(challenge)
    with pytest.raises(Denied, match="could see"):
        membership.found_team(person, challenge, "Insiders")
    with pytest.raises(Denied, match="could see"):
        membership.join_team(person, challenge, team.invitation_code)
    assert membership.found_team(person, make.phase().challenge, "In a later challenge")


@pytest.mark.parametrize("former", [former_organizer, former_admin])
def test_whoever_left_before_there_was_data_may_compete(former):
    challenge = make.challenge()
    person = former(challenge)
    make.phase(challenge)
    assert membership.found_team(person, challenge, "Outsiders")


def test_the_migration_finds_earlier_departures_in_the_audit_log(signed_in):
    challenge = make.challenge()
    former_organizer(challenge)
    former_admin(challenge)
    make.phase(challenge)
    insiders = [former_organizer(challenge), former_admin(challenge)]
    make.phase()  # of a later challenge
    Insider.objects.all().delete()
    membership.found_team(insiders[0], challenge, "Slipped in")

    import_module("challenge_platform.teams.migrations.0003_earlier_insiders").read_the_log(apps, None)

    found = Insider.objects.values_list("challenge", "user")
    assert set(found) == {(challenge.pk, person.pk) for person in insiders}
    page = signed_in(make.organizer(challenge)).get(f"{challenge.get_absolute_url()}manage/teams/")
    assert page.text.count("Former organizer or admin") == 1


def test_an_invitation_that_was_renewed_during_the_request_lets_nobody_in(monkeypatch):
    team = make.team(make.challenge())
    code = team.invitation_code

    def captain_comes_first(locking):
        monkeypatch.undo()
        membership.renew_invitation(team.captain, team)
        return membership.lock(locking)

    monkeypatch.setattr(membership, "lock", captain_comes_first)
    with pytest.raises(Invalid, match="not valid any more"):
        membership.join_team(make.user(), team.challenge, code)
