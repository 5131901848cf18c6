import pytest
from django.db import IntegrityError

from challenge_platform.accounts.models import Mail
from challenge_platform.plumbing.core.refusals import Conflict, Denied, Invalid
from challenge_platform.teams import applications, membership
from challenge_platform.teams.models import Team
from tests.support import make

pytestmark = pytest.mark.django_db


def leave(person, team):
    membership.remove_member(person, team.memberships.get(user=person))


def test_a_person_is_in_one_team_of_a_challenge():
    challenge = make.challenge()
    first, second = make.team(challenge, "First"), make.team(challenge)
    with pytest.raises(Conflict, match="already in the team “First”"):
        membership.join_team(first.captain, challenge, second.invitation_code)
    with pytest.raises(Conflict):
        membership.found_team(first.captain, challenge, "Third")
    assert challenge.teams.count() == 2
    assert membership.found_team(first.captain, make.challenge(), "First").name == "First"
    with pytest.raises(IntegrityError):
        second.memberships.create(challenge=challenge, user=first.captain)


@pytest.mark.parametrize("name", ["test team", " Test   Team "])
def test_names_that_look_alike_are_one_name(name):
    challenge = make.challenge()
    make.team(challenge, "Test Team")
    with pytest.raises(Conflict, match="already a team named"):
        membership.found_team(make.user(), challenge, name)


def test_organizers_and_admins_cannot_compete():
    challenge = make.challenge()
    for person in (make.organizer(challenge), make.user(is_admin=True)):
        with pytest.raises(Denied):
            membership.found_team(person, challenge, "Insiders")
    assert membership.found_team(make.organizer(make.challenge()), challenge, "Outsiders")


def test_leaving_a_team_that_has_submitted_gives_no_fresh_attempt():
    phase = make.phase()
    challenge = phase.challenge
    team, other = make.team(challenge, members=2), make.team(challenge)
    make.submission(phase, team)
    for person in team.members:
        leave(person, team)
        with pytest.raises(Conflict, match="which has submitted"):
            membership.found_team(person, challenge, "Fresh")
        with pytest.raises(Conflict, match="which has submitted"):
            membership.join_team(person, challenge, other.invitation_code)
    assert team.submissions.count() == 1
    membership.join_team(team.captain, challenge, team.invitation_code)
    assert team.memberships.get(left_at=None).is_captain


def test_before_any_submission_people_may_change_teams_and_an_empty_team_goes():
    challenge = make.challenge()
    team = make.team(challenge, members=2)
    leave(team.captain, team)
    assert team.memberships.get().is_captain
    membership.found_team(team.captain, challenge, "New")
    leave(team.members[1], team)
    assert not Team.objects.filter(pk=team.pk).exists()


def test_only_the_captain_manages_the_team():
    team = make.team(make.challenge(), members=2)
    captain, mate = team.memberships.all()
    with pytest.raises(Denied):
        membership.remove_member(mate.user, captain)
    with pytest.raises(Denied):
        membership.hand_over(mate.user, mate)
    membership.hand_over(captain.user, mate)
    assert team.memberships.get(is_captain=True) == mate


def test_a_removed_member_cannot_come_back_by_the_old_link():
    team = make.team(make.challenge(), members=2)
    membership.remove_member(team.captain, team.memberships.last())
    with pytest.raises(Invalid):
        membership.join_team(team.members[1], team.challenge, team.invitation_code)


def test_a_mailed_invitation_leads_into_the_team(signed_in):
    team, guest = make.team(make.challenge()), make.user()
    signed_in(team.captain).post(team.challenge.get_absolute_url() + "team/invite/", {"email": guest.email})
    link = Mail.objects.get(to=guest.email).body.split()[-1]
    signed_in(guest).get(link)
    assert guest not in team.people()
    signed_in(guest).post(link)
    assert guest in team.people()


@pytest.mark.parametrize("decide", [applications.revoke_team, applications.disqualify_team])
def test_disbanding_does_not_undo_a_revocation_or_a_disqualification(decide):
    challenge = make.challenge()
    team = make.team(challenge)
    decide(make.organizer(challenge), team, "Passed the data on")
    leave(team.captain, team)
    with pytest.raises(Conflict, match="cannot change teams"):
        membership.found_team(team.captain, challenge, "A fresh start")
    assert challenge.teams.get() == team


def test_pages_offer_no_form_that_would_be_refused(signed_in):
    challenge = make.challenge()
    approved, draft = make.team(challenge), make.team(challenge, state="draft", members=2)
    home, leaver = challenge.get_absolute_url(), make.team(challenge)
    make.submission(make.phase(challenge), leaver)
    leave(leaver.captain, leaver)
    for person, page, reason, button in [
        (approved.captain, "team/apply/", "already applied", "Send the application"),
        (draft.members[1], "team/apply/", "captain can apply", "Send the application"),
        (approved.captain, f"join/{draft.invitation_code}/", "already in the team", "Join the team"),
        (leaver.captain, "team/", "cannot change teams", "Found the team"),
    ]:
        text = signed_in(person).get(home + page).text
        assert reason in text and button not in text
