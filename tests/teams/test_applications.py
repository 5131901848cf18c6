import pytest
from django.utils import timezone

from challenge_platform.accounts.models import Mail
from challenge_platform.plumbing.core.refusals import Conflict, Denied, Invalid
from challenge_platform.teams import applications, membership
from challenge_platform.teams.policy import Viewer, why_not_participate
from tests.support import make

pytestmark = pytest.mark.django_db


def obstacle(person, challenge):
    return str(why_not_participate(Viewer(person, challenge)) or "")


def test_the_form_stores_answers_disclosure_and_acceptance(signed_in):
    challenge = make.challenge(questions=["Which method?"])
    team = make.team(challenge, state="draft")
    url, client = challenge.get_absolute_url() + "team/apply/", signed_in(team.captain)
    form = {"answer_0": "A net", "is_commercial": "yes", "version": 1, "accept": "on"}
    assert "Say what the commercial interest is" in client.post(url, form).text
    client.post(url, form | {"commercial_interest": "Test Ltd"})
    team.refresh_from_db()
    assert (team.state, team.answers) == ("pending", [["Which method?", "A net"]])
    assert team.commercial_interest == "Test Ltd"
    assert team.captain.acceptances.get().terms.version == 1


def test_decisions_take_effect_at_once_and_are_logged_and_mailed():
    challenge = make.challenge()
    organizer, team = make.organizer(challenge), make.team(challenge, state="pending")
    assert "waiting" in obstacle(team.captain, challenge)
    with pytest.raises(Invalid, match="reason"):
        applications.reject_team(organizer, team, " ")
    applications.reject_team(organizer, team, "No affiliation")
    assert "rejected" in obstacle(team.captain, challenge)
    assert "No affiliation" in Mail.objects.get(to=team.captain.email).body
    applications.apply(team.captain, team, [], "", 1)
    applications.approve_team(organizer, team)
    assert obstacle(team.captain, challenge) == ""
    applications.revoke_team(organizer, team, "Shared the data")
    assert "revoked" in obstacle(team.captain, challenge)
    with pytest.raises(Conflict):
        applications.apply(team.captain, team, [], "", 1)
    actions = list(challenge.audit_log.values_list("action", flat=True))
    assert actions == ["team.revoke", "team.approve", "team.reject"]


def test_nobody_else_decides():
    team = make.team(make.challenge(), state="pending")
    for person in (team.captain, make.organizer(make.challenge())):
        with pytest.raises(Denied):
            applications.approve_team(person, team)


def test_someone_whom_the_organizer_has_not_seen_waits_for_approval():
    challenge = make.challenge(terms="")
    organizer, team, latecomer = make.organizer(challenge), make.team(challenge, state="pending"), make.user()
    looked_at = timezone.now()
    membership.join_team(latecomer, challenge, team.invitation_code)
    applications.approve_team(organizer, team, looked_at)
    assert obstacle(team.captain, challenge) == ""
    assert "not yet approved you" in obstacle(latecomer, challenge)
    applications.approve_member(organizer, team.memberships.get(user=latecomer))
    assert obstacle(latecomer, challenge) == ""


def test_each_member_accepts_each_version_of_the_terms():
    challenge = make.challenge()
    team = make.team(challenge, members=2)
    challenge.terms.create(version=2, text="Stricter")
    with pytest.raises(Conflict, match="version 2"):
        applications.accept_terms(team.captain, challenge, 1)
    applications.accept_terms(team.captain, challenge, 2)
    assert obstacle(team.captain, challenge) == ""
    assert "terms" in obstacle(team.members[1], challenge)


def test_automatic_approval():
    team = make.team(make.challenge(auto_approve=True), state="pending")
    assert team.state == "approved"
